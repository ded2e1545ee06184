"""Answering again after turns that failed. A new turn takes up their work, and their messages' receipts stay final."""

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import func, select

from engine.agents import Snapshot
from engine.base.ids import new_id
from engine.messages import Address, Entry, Receipt
from engine.sessions import turns
from engine.sessions.locked import Locked, entry_of
from engine.store.tables import sessions as tables
from engine.store.tables.sessions import messages
from engine.usage import Progress

HAS_FAILED = messages.c.status.in_(("failed", "refused")) & messages.c.reply_id.is_not(None)
"""A message that is refused before it gets a turn has no reply id."""


class FailedMessage(Struct):
    receipt: Receipt
    address: Address | None
    entry: Entry


def messages_of(locked: Locked) -> list[FailedMessage]:
    """The messages that have failed since the session's last answer, less any that were erased from a group."""
    session, its = locked.session, tables.turns.c
    replies = select(its.reply_id).where(its.session_id == session.id, its.first_seq >= session.failed_after)
    query = select(messages).where(messages.c.session_id == session.id, HAS_FAILED, messages.c.reply_id.in_(replies))
    return [
        FailedMessage(
            Receipt(row.id, row.status, row.reply_id, row.version, row.reason),
            row.address,
            entry_of(row),
        )
        for row in locked.conn.execute(query.order_by(messages.c.seq))
        if row.sender or (row.role == "prompt" and row.circumstances) or not session.is_group
    ]


def were_passed_over(locked: Locked) -> bool:
    """Whether the model has not seen all failed messages, and the contact has not written since they were told."""
    session = locked.session
    assert session.failed_after is not None
    later = select(messages.c.seq).filter_by(session_id=session.id, role="user")
    later = later.where(messages.c.seq > session.failed_after, messages.c.created_at > session.failed_at)
    if locked.conn.scalar(later.limit(1)):
        return False
    return bool(_missing(messages_of(locked), turns.entries_after(locked, session.failed_after)))


def begin_again(locked: Locked, snapshot: Snapshot, failed: list[FailedMessage]) -> None:
    """Take the free lock for a turn that goes on where the failed ones stopped, so that no tool call is made twice."""
    session, reply_id = locked.session, new_id("rep")
    assert session.failed_after is not None
    last_reply = select(func.max(messages.c.seq)).filter_by(session_id=session.id, role="assistant")
    start = max(session.failed_after, session.cursor, locked.conn.scalar(last_reply) or 0)
    kept = turns.entries_after(locked, start)

    def as_of_now(entry: Entry) -> Entry:
        """The failed turn has cancelled what it did not ask about, and has given its notices."""
        circumstances = entry.circumstances and replace(entry.circumstances, at=locked.now)
        presents = None if entry.presents and entry.presents.confirms else entry.presents
        cue = entry.cue and replace(entry.cue, notice=None)
        return replace(entry, reply_id=reply_id, circumstances=circumstances, presents=presents, cue=cue)

    for entry in kept:
        turns.rewrite(locked, as_of_now(entry))
    for entry in _missing(failed, kept):
        locked.add_entry(as_of_now(entry))
    turns.take_lock(locked, snapshot, "reply", reply_id, start, Progress(), _crashes(locked))
    session.again = reply_id


def _missing(failed: list[FailedMessage], entries: list[Entry]) -> list[Entry]:
    """The failed messages that were withdrawn from the context, or have gone into the summary."""
    in_view = {_content(entry) for entry in entries if entry.role in ("user", "prompt")}
    return [message.entry for message in failed if _content(message.entry) not in in_view]


def _content(entry: Entry) -> tuple[object, ...]:
    return entry.speaker, entry.text, *(each.id for each in entry.attachments)


def _crashes(locked: Locked) -> int:
    """The failed turns' crashes.

    They still count, so a message that brought the server down gets only one more attempt.
    """
    its = tables.turns.c
    most = select(func.max(its.crashes)).filter_by(session_id=locked.session.id, status="failed")
    return locked.conn.scalar(most.where(its.first_seq >= locked.session.failed_after)) or 0
