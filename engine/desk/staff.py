"""What the staff do with a session. A person who answers holds it, so that two never answer at once."""

from contextlib import suppress

from msgspec import Struct
from sqlalchemy import Connection

from engine.desk import deadlines, follow_ups, handoff, handoff_records, notes
from engine.desk.notes import Note
from engine.errors import Conflict, NotFound
from engine.messages import Entry
from engine.sessions import Change, Locked, Transact
from engine.store import Store


class Person(Struct, frozen=True):
    """The account that acts. A script with the owner token is no person, and claims nothing."""

    id: str
    name: str


def take_over(conn: Connection, session_id: str, person: Person | None, transfer: bool, force: bool) -> Change:
    locked = _unless_held(conn, session_id, person, force)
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


def say(conn: Connection, session_id: str, person: Person | None, text: str) -> Change:
    """Answering takes the session over, so that the bot and a person never speak at once."""
    locked = _unless_held(conn, session_id, person)
    handoff.hand_over(locked, "staff", notify=False)
    _claim(locked, person)
    locked.say("staff", text, speaker=person.name if person else None)
    locked.add_entry(Entry("staff", text))
    return locked.save()


def release(conn: Connection, session_id: str, person: Person | None) -> Change:
    """The session waits again, for a colleague."""
    locked = _unless_held(conn, session_id, person, force=person is None)
    if (record := handoff_records.unsettled(conn, session_id)) and record.holder_id:
        deadlines.wait_for_staff(locked, locked.snapshot())
    return locked.save()


async def release_all(store: Store, transact: Transact, person: Person) -> None:
    """Give up every claim of the person, as when their account is removed."""
    for session_id in await store.read(handoff_records.held_by, person.id):
        with suppress(NotFound, Conflict):  # The session has been deleted or taken over meanwhile.
            await transact(release, session_id, person)


def hand_back(conn: Connection, session_id: str, person: Person | None) -> Change:
    locked = _unless_held(conn, session_id, person, force=person is None)
    handoff.give_back(locked)
    return locked.save()


def resolve(conn: Connection, session_id: str, person: Person | None) -> Change:
    """Hand back, tell the contact so, and close the session's follow-up and failure."""
    locked = _unless_held(conn, session_id, person, force=person is None)
    follow_ups.resolve(locked)
    if not locked.session.reply_id:  # A running turn settles it, or fails anew.
        locked.session.settle_failure()
    if locked.session.with_staff:
        locked.notify("resolved")
    handoff.give_back(locked, "resolved")
    return locked.save()


def write_note(conn: Connection, session_id: str, author: str, text: str) -> Note:
    return notes.add(Locked.by_id(conn, session_id), author, text)


def _claim(locked: Locked, person: Person | None) -> None:
    handoff_records.somebody_came(locked, **({"holder_id": person.id, "holder": person.name} if person else {}))


def _unless_held(conn: Connection, session_id: str, person: Person | None, force: bool = False) -> Locked:
    locked = Locked.by_id(conn, session_id)
    record = handoff_records.unsettled(conn, session_id)
    if record and record.holder_id not in (None, person and person.id) and not force:
        raise Conflict("claimed", f"{record.holder} has claimed this session.", holder=record.holder)
    return locked
