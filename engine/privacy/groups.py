"""Erasing one person from a group session, whose other messages are other people's history."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, exists, select, update

from engine.actions import records
from engine.messages import Message
from engine.privacy import erasure
from engine.sessions import Change, Ending, Locked, questions, turns
from engine.store import erasure_log
from engine.store.tables import sessions as tables
from engine.store.tables.contacts import key_events
from engine.store.tables.desk import notes
from engine.store.tables.files import files
from engine.store.tables.insight import unanswered
from engine.store.tables.search import message_words
from engine.store.tables.sessions import events, history, messages, outbox, sessions, summaries
from engine.tools.toolbox import unknown_outcome
from engine.turns import conclusion

ERASED = "[erased]"


def erase_sender(conn: Connection, session_id: str, sender: str) -> Change:
    """Empty the sender's messages and the turns that answered them. A running turn has read them, and is stopped."""
    locked, here = Locked.by_id(conn, session_id), messages.c.session_id == session_id
    theirs = conn.execute(select(messages).where(here, messages.c.sender == sender).order_by(messages.c.seq)).all()
    erasure_log.note(conn, "message", [message.id for message in theirs[:1]], session_id)
    if not conn.scalar(select(exists().where(here, messages.c.sender != sender))):
        return erasure.delete_session(conn, session_id)
    if not theirs:
        return locked.change
    replies, prompts = _forget_turns(locked, theirs)
    places = {message.seq for message in (*theirs, *prompts)}
    still_open = [message for message in locked.open_messages() if message.seq in places]
    locked.set_receipts(still_open, "refused", reason="erased")
    locked.session.waiting -= sum(message.status != "running" for message in still_open)

    questions.close(locked, lambda question: question.reply_id in replies)
    later = select(messages.c.number, messages.c.seq, messages.c.id, messages.c.role, messages.c.created_at)
    answers = [row for row in conn.execute(later.where(here, messages.c.seq > theirs[0].seq)) if row.id in replies]
    _empty(conn, session_id, [*theirs, *prompts, *answers])
    _forget_derived(locked, theirs)

    if locked.session.reply_id:
        work = turns.running_with_entries(locked)
        conclusion.end(locked, work, Ending("stopped", cut_off=unknown_outcome("the turn was stopped while it ran")))
    return locked.save()


def _forget_turns(locked: Locked, theirs: Sequence[Row[Any]]) -> tuple[set[str], list[Row[Any]]]:
    """Gives the ids of the replies, and the prompts about their actions. What is others' in the same turns stays."""
    conn, session_id = locked.conn, locked.session.id
    said = {(message.speaker, message.text) for message in theirs}
    query = select(history.c.entry).where(history.c.session_id == session_id, history.c.seq > theirs[0].seq)
    entries = conn.scalars(query).all()
    own = {e.seq: e.reply_id for e in entries if e.role in ("user", "superseded") and (e.speaker, e.text) in said}
    replies = {reply_id for reply_id in (*own.values(), *(message.reply_id for message in theirs)) if reply_id}
    replies |= {question.reply_id for question in locked.session.questions or () if question.asked == theirs[0].sender}
    prompts = []
    all_prompts = conn.execute(select(messages).filter_by(session_id=session_id, role="prompt")).all()
    while actions := records.erase_of_replies(conn, session_id, replies):  # An outcome's turn may have made more.
        prompts += [message for message in all_prompts if message.cue and message.cue.action in actions]
        own |= {e.seq: e.reply_id for e in entries if e.role != "tool" and e.cue and e.cue.action in actions}
        replies |= set(filter(None, (*own.values(), *(message.reply_id for message in prompts))))
    others = ("user", "prompt")
    gone = [{"place": e.seq} for e in entries if e.seq in own or (e.reply_id in replies and e.role not in others)]
    if gone:
        conn.execute(delete(history).filter_by(session_id=session_id, seq=bindparam("place")), gone)
    if each := [{"reply": reply_id} for reply_id in replies]:
        conn.execute(delete(outbox).filter_by(session_id=session_id, message_id=bindparam("reply")), each)
        conn.execute(delete(unanswered).filter_by(session_id=session_id, reply_id=bindparam("reply")), each)
    failed = tables.turns.c.session_id == session_id, tables.turns.c.first_seq >= theirs[0].seq
    conn.execute(update(tables.turns).where(*failed, tables.turns.c.cause.is_not(None)).values(cause=ERASED))
    return replies, prompts


def _empty(conn: Connection, session_id: str, rows: Sequence[Row[Any]]) -> None:
    """The rows stay, so that the others' messages keep their places and a redelivery still changes nothing."""
    each = [{"which": row.number} for row in rows]
    blank = dict.fromkeys(("attachments", "speaker", "sender", "address", "fingerprint", "circumstances", "parts"))
    conn.execute(update(messages).filter_by(number=bindparam("which")).values(text=ERASED, **blank), each)
    conn.execute(delete(message_words).filter_by(number=bindparam("which")), each)
    first_event = select(messages.c.first_event).filter_by(number=bindparam("which")).scalar_subquery()
    conn.execute(
        update(events).filter_by(session_id=session_id, id=first_event, name="message"),
        [{"which": row.number, "data": Message(row.id, row.role, "", row.created_at)} for row in rows],
    )


def _forget_derived(locked: Locked, theirs: Sequence[Row[Any]]) -> None:
    """Delete the sender's files, and what the agent has made of the session since they first wrote."""
    conn, session_id, first = locked.conn, locked.session.id, theirs[0]
    if sent := [{"file": each.id} for message in theirs for each in message.attachments or () if each.id]:
        conn.execute(delete(files).filter_by(session_id=session_id, id=bindparam("file")), sent)
    if locked.session.cursor > first.seq:
        conn.execute(delete(summaries).filter_by(session_id=session_id))
    by_agent = notes.c.author.is_(None), notes.c.created_at >= first.created_at
    conn.execute(delete(notes).filter_by(session_id=session_id).where(*by_agent))
    since = key_events.c.opened_in == session_id, key_events.c.updated_at >= first.created_at
    conn.execute(update(key_events).where(*since).values(summary=ERASED))
    erasure.forget_elsewhere(conn, conn.execute(select(sessions).where(sessions.c.id == session_id)).one())
