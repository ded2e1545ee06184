"""Waiting for a person. The deadline is a column, so any replica can act on it, also after a crash."""

from sqlalchemy import Connection, select

from engine.desk import alerts, follow_ups, notes, records
from engine.desk.alerts import Alert
from engine.desk.settings import HandoffSettings
from engine.sessions import handoff
from engine.sessions.locked import Locked
from engine.sessions.work import Change
from engine.snapshots import Snapshot
from engine.tables import NOW
from engine.tables.desk import IS_UNSETTLED, handoffs
from engine.tables.sessions import outbox

_LATE_BATCH = 200


def wait_for_staff(locked: Locked, snapshot: Snapshot | None) -> None:
    session, settings = locked.session, follow_ups.settings_of(snapshot) or HandoffSettings()
    records.change(locked, deadline=locked.now + settings.wait_minutes * 60, holder_id=None, holder=None)
    text = f"A contact of {session.agent} on {session.channel} is waiting for a person."
    alert = Alert("waiting", text, f"/desk/{session.id}", session.agent, session.channel, session.id)
    alerts.sound(locked.conn, f"waiting:{session.id}", alert)


def late(conn: Connection) -> list[str]:
    overdue = IS_UNSETTLED, handoffs.c.deadline <= NOW, handoffs.c.asked_in.is_not(None)
    return list(conn.scalars(select(handoffs.c.asked_in).where(*overdue).limit(_LATE_BATCH)))


def give_up(conn: Connection, session_id: str) -> Change:
    """Nobody came. The agent carries on, unless the conversation has its place in a help desk's own queue."""
    locked = Locked.by_id(conn, session_id)
    record = records.unsettled(conn, session_id)
    if not record or record.deadline is None or record.deadline > locked.now:
        return locked.change
    agents_notes = [note.text for note in notes.of_session(conn, session_id) if note.author is None]
    follow_ups.leave(locked, "nobody_came", agents_notes[-1] if agents_notes else "")
    text = " ".join(map(locked.notice, ["nobody_came", *follow_ups.promise(locked.session)]))
    locked.say("notice", text, reason="nobody_came")
    if locked.session.transferred and not _transfer_failed(conn, session_id, record.asked_at):
        records.settle(locked, "follow_up")
    else:
        handoff.give_back(locked, "follow_up")
    return locked.save()


def _transfer_failed(conn: Connection, session_id: str, since: float) -> bool:
    failed = outbox.c.session_id == session_id, outbox.c.status == "failed", outbox.c.created_at >= since
    return any(
        outgoing and outgoing.transfer for outgoing in conn.scalars(select(outbox.c.outgoing).where(*failed)).all()
    )
