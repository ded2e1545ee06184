"""Taking a message in. One transaction decides who gets it: the agent, the staff, or nobody."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import Connection

from engine.actions import decisions
from engine.contacts import definitions
from engine.contacts.attributes import Signed
from engine.desk import deadlines, follow_ups
from engine.errors import Conflict
from engine.messages import Cue, Inbound, Origin
from engine.sessions import Arrival, Change, Locked, inbox, masking, questions, refusals
from engine.store import files
from engine.usage import Quota, quotas


def receive(conn: Connection, origin: Origin, inbound: Inbound) -> Change:
    """The entry for channels. It has no way to name a snapshot, so it runs the live one."""
    return accept(inbox.open_session(conn, origin, inbound), origin, inbound)


def receive_from_visitor(
    conn: Connection,
    origin: Origin,
    inbound: Inbound,
    uploader: str,
    upload_ids: Sequence[str],
    limits: list[Quota],
    signed: Signed | None,
) -> Change:
    """`receive` with the visitor's uploads attached. A new message uses up `limits`, and stores signed attributes."""
    attachments = tuple(files.uploaded(conn, uploader, file_id) for file_id in upload_ids)
    change = receive(conn, origin, replace(inbound, attachments=attachments))
    if not change.duplicate:
        quotas.use(conn, limits)
        if signed:
            definitions.take_signed(conn, change.session, signed)
    return change


def accept(locked: Locked, origin: Origin, inbound: Inbound) -> Change:
    session, arrival = locked.session, Arrival(origin, inbound, inbox.dedupe_digest(origin, inbound.dedupe))
    if duplicate := inbox.duplicate(locked, arrival):
        return duplicate
    if origin.can_refuse and inbound.user_id not in (None, session.user_id):
        raise Conflict("user_mismatch", "This session belongs to another user. Its first message fixed that.")

    snapshot, press = locked.snapshot(), _press(locked, origin, inbound)
    refusal = refusals.find(locked, origin, _as_stored(inbound, press), snapshot)
    if inbound.choice is not None and not press and not (refusal and refusal.code == "rate_limited"):
        refusal = questions.refusal()
    staff_follow_up = follow_ups.covers(origin, snapshot, refusal)
    if refusal and origin.can_refuse and not staff_follow_up:
        raise refusal

    inbound = _as_stored(masking.masked(snapshot, inbound), press)
    cue = Cue(pressed=True, awaits_outcome=press.question.confirms) if press else None
    arrival = arrival._replace(inbound=inbound, cue=cue)
    inbox.note_earlier(locked, inbound)
    inbox.note_contact(locked, origin, inbound)
    previous_refusal, session.last_refusal = session.last_refusal, None
    may_hold_address = (staff_follow_up or not refusal) and not press
    address = follow_ups.take_address(locked, snapshot, inbound) if may_hold_address else None
    if (address and not address.needs_answer) or (session.with_staff and not refusal):
        inbox.keep_for_staff(locked, arrival)
        deadlines.contact_wrote(locked)
    elif refusal:
        inbox.refuse(locked, arrival, refusal.code, previous_refusal)
        if staff_follow_up:
            follow_ups.after_failure(locked, snapshot, "budget_spent")
    else:
        assert snapshot  # A message for an agent without a snapshot is refused.
        inbox.give_to_agent(locked, arrival, snapshot)
    if address and address.is_confirmed:
        locked.notify("address_saved")
    if press and not refusal:
        questions.close(locked, lambda each: each.reply_id == press.question.reply_id, press.choice.id)
        if press.question.confirms:
            decisions.answer(locked, press.question.reply_id, origin, yes=press.is_yes)
    if session.questions and not refusal:
        questions.move_on(locked, questions.presser(locked, origin, inbound))
    return locked.save()


def _press(locked: Locked, origin: Origin, inbound: Inbound) -> questions.Press | None:
    press = questions.press_in(locked, origin, inbound)
    if press and press.question.confirms and not decisions.can_be_confirmed(locked, press.question.reply_id):
        return None
    return press


def _as_stored(inbound: Inbound, press: questions.Press | None) -> Inbound:
    """A press has its label as its text. That comes after masking, since a retry is compared with what was sent."""
    return replace(inbound, text=press.choice.label) if press else inbound
