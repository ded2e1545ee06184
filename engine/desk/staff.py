"""What the staff do with a session. A person who answers holds it, so that two never answer at once."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from sqlalchemy import Connection, select

from engine.base.ids import digest
from engine.desk import deadlines, follow_ups, handoff, handoff_records, notes
from engine.desk.notes import Note
from engine.errors import Conflict, NotFound
from engine.messages import Attachment, Entry, Message
from engine.sessions import Change, Locked, OriginOf, Transact, prompts, transcript
from engine.store import Store, files
from engine.store.tables.sessions import messages


class Person(Struct, frozen=True):
    """The account that acts. A script with the owner token is no person, and claims nothing."""

    id: str
    name: str


class Seen(Struct, frozen=True):
    """What the person had before them when they acted. What is left out is not checked."""

    state: str | None = None
    last_message: str | None = None
    """The id of the contact's latest message."""


def take_over(
    conn: Connection, session_id: str, person: Person | None, seen: Seen, transfer: bool, force: bool
) -> Change:
    locked = _to_act_on(conn, session_id, person, seen, force)
    before = handoff_records.unsettled(conn, session_id)
    handoff.hand_over(locked, "staff", notify=not transfer)
    if transfer:
        handoff_records.change(locked, holder_id=None, holder=None)
        if not locked.session.transferred:
            handoff.transfer_to_staff(locked)
            deadlines.start_deadline(locked)  # The transfer may fail, or nobody on the platform may take it up.
    else:
        _claim(locked, person)
        if not before or before.deadline is not None:  # A claim is no answer yet.
            deadlines.expect_answer(locked)
    return locked.save()


def say(
    conn: Connection,
    session_id: str,
    person: Person | None,
    text: str,
    key: str,
    attachments: Sequence[Attachment] = (),
) -> Change:
    """Answering takes the session over, so that the bot and a person never speak at once.

    A repeat with the same key changes nothing, whoever has the session by then.
    """
    locked = Locked.by_id(conn, session_id)
    if earlier := said(conn, session_id, person, key):
        if earlier.text != text or [it.size for it in earlier.attachments] != [it.size for it in attachments]:
            raise Conflict("idempotency_conflict", "This Idempotency-Key was already used with another body.")
        return locked.change
    _refuse_if_held(locked, person)
    handoff.hand_over(locked, "staff", notify=False)
    _claim(locked, person)
    speaker, sent = person.name if person else None, files.attach(conn, session_id, attachments)
    locked.say("staff", text, speaker=speaker, dedupe=_dedupe(session_id, person, key), attachments=sent)
    locked.add_entry(Entry("staff", "\n".join([text, *(f"[Sent the file {each.name!r}]" for each in sent)]).strip()))
    return locked.save()


def said(conn: Connection, session_id: str, person: Person | None, key: str) -> Message | None:
    """The answer that the person has sent with this key."""
    seq = conn.scalar(select(messages.c.seq).where(messages.c.dedupe == _dedupe(session_id, person, key)))
    return transcript.page(conn, session_id, 1, seq + 1).messages[0] if seq else None


def release(conn: Connection, session_id: str, person: Person | None, seen: Seen) -> Change:
    """The session waits again, for a colleague."""
    locked = _to_act_on(conn, session_id, person, seen, force=person is None)
    if (record := handoff_records.unsettled(conn, session_id)) and record.holder_id:
        deadlines.wait_for_staff(locked, locked.snapshot())
    return locked.save()


async def release_all(store: Store, transact: Transact, person: Person) -> None:
    """Give up every claim of the person, as when their account is removed."""
    for session_id in await store.read(handoff_records.held_by, person.id):
        with suppress(NotFound, Conflict):  # The session has been deleted or taken over meanwhile.
            await transact(release, session_id, person, Seen())


def hand_back(conn: Connection, session_id: str, person: Person | None, seen: Seen) -> Change:
    locked = _to_act_on(conn, session_id, person, seen, force=person is None)
    handoff.give_back(locked)
    return locked.save()


def hand_back_with(
    conn: Connection, session_id: str, person: Person | None, seen: Seen, instruction: str, origin_of: OriginOf
) -> Change:
    """Hand back, and have the agent go on at once. If it cannot, the staff keep the session."""
    locked = _to_act_on(conn, session_id, person, seen, force=person is None)
    if not locked.session.with_staff:
        raise Conflict("not_with_staff", "The agent has this session already, so nothing was done.")
    handoff.give_back(locked)
    if obstacle := prompts.obstacle(locked, origin_of(conn, locked.session)):
        raise obstacle
    prompts.give(locked, f"The staff have given the conversation back to you, with this instruction:\n{instruction}")
    return locked.save()


def resolve(conn: Connection, session_id: str, person: Person | None, seen: Seen) -> Change:
    """Hand back, tell the contact so, and close the session's follow-up and failure."""
    locked = _to_act_on(conn, session_id, person, seen, force=person is None)
    follow_ups.resolve(locked)
    if not locked.session.reply_id:  # A running turn settles it, or fails anew.
        locked.session.settle_failure()
    if locked.session.with_staff:
        locked.notify("resolved")
    handoff.give_back(locked, "resolved")
    return locked.save()


def write_note(conn: Connection, session_id: str, author: str, text: str, key: str | None) -> Note:
    return notes.add(Locked.by_id(conn, session_id), author, text, key)


def _claim(locked: Locked, person: Person | None) -> None:
    handoff_records.somebody_came(locked, **({"holder_id": person.id, "holder": person.name} if person else {}))


def _dedupe(session_id: str, person: Person | None, key: str) -> str:
    return digest(f"staff\n{session_id}\n{person and person.id}\n{key}")[:32]


def _to_act_on(conn: Connection, session_id: str, person: Person | None, seen: Seen, force: bool) -> Locked:
    """Lock the session, unless a colleague holds it or it is no longer as the person saw it."""
    locked = Locked.by_id(conn, session_id)
    if not force:
        _refuse_if_held(locked, person)
    if seen.state and seen.state != handoff_records.state(locked.session, handoff_records.unsettled(conn, session_id)):
        raise Conflict("changed_meanwhile", "The session has changed hands meanwhile, so nothing was done.")
    if seen.last_message:
        latest = select(messages.c.id).filter_by(session_id=session_id, role="user").order_by(messages.c.seq.desc())
        if conn.scalar(latest.limit(1)) != seen.last_message:
            raise Conflict("changed_meanwhile", "The contact has just written again, so nothing was done.")
    return locked


def _refuse_if_held(locked: Locked, person: Person | None) -> None:
    record = handoff_records.unsettled(locked.conn, locked.session.id)
    if record and record.holder_id not in (None, person and person.id):
        raise Conflict("claimed", f"{record.holder} has claimed this session.", holder=record.holder)
