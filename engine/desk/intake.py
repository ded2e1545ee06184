"""Taking a message in. One transaction decides who gets it: the agent, the staff, or nobody."""

from sqlalchemy import Connection

from engine.desk import deadlines, follow_ups
from engine.errors import Conflict
from engine.messages import Inbound, Origin
from engine.sessions import Arrival, Change, Locked, inbox, refusals


def receive(conn: Connection, origin: Origin, inbound: Inbound) -> Change:
    """The entry for channels. It has no way to name a snapshot, so it runs the live one."""
    return accept(inbox.open_session(conn, origin, inbound), origin, inbound)


def accept(locked: Locked, origin: Origin, inbound: Inbound) -> Change:
    session, arrival = locked.session, Arrival(origin, inbound, inbox.dedupe_digest(origin, inbound.dedupe))
    if duplicate := inbox.duplicate(locked, arrival):
        return duplicate
    if origin.can_refuse and inbound.user_id not in (None, session.user_id):
        raise Conflict("user_mismatch", "This session belongs to another user. Its first message fixed that.")

    snapshot = locked.snapshot()
    refusal = refusals.find(locked, origin, inbound, snapshot)
    staff_follow_up = follow_ups.covers(origin, snapshot, refusal)
    if refusal and origin.can_refuse and not staff_follow_up:
        raise refusal

    inbox.note_contact(locked, origin, inbound)
    previous_refusal, session.last_refusal = session.last_refusal, None
    address = follow_ups.take_address(locked, snapshot, inbound) if staff_follow_up or not refusal else None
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
    return locked.save()
