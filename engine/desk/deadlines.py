"""Waiting for a person. The deadline is a column, so any replica can act on it, also after a crash."""

from contextlib import suppress

from sqlalchemy import Connection, select

from engine.agents import HandoffSettings, Snapshot
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.base.units import DAY
from engine.desk import closings, follow_ups, handoff, handoff_records, notes
from engine.desk.handoff_records import Handoff
from engine.errors import NotFound, Unavailable
from engine.sessions import Change, Locked, RestorePause, Transact
from engine.store import Alert, Store, alerts
from engine.store.tables import NOW
from engine.store.tables.desk import IS_UNSETTLED, handoffs
from engine.store.tables.sessions import messages, outbox

SWEEP_SECONDS = 2
_LATE_BATCH = 200
_LATE = (
    select(handoffs.c.asked_in)
    .where(IS_UNSETTLED, handoffs.c.deadline <= NOW, handoffs.c.asked_in.is_not(None))
    .limit(_LATE_BATCH)
)


class Deadlines(Service):
    """Acts on the handoffs whose deadline has passed."""

    def __init__(self, store: Store, transact: Transact, pause: RestorePause) -> None:
        self._store = store
        self._transact = transact
        self._pause = pause

    async def start(self, tasks: Tasks) -> None:
        tasks.every(SWEEP_SECONDS, self.sweep)

    async def sweep(self) -> None:
        if self._pause.holds:
            return
        with suppress(Unavailable):
            for session_id in await self._store.read(late):
                with suppress(NotFound):
                    await self._transact(act_on_deadline, session_id)


def wait_for_staff(locked: Locked, snapshot: Snapshot | None) -> None:
    handoff_records.change(locked, deadline=_deadline(locked, snapshot), holder_id=None, holder=None)
    _call_team(locked, "is waiting for a person")


def contact_wrote(locked: Locked) -> None:
    if not closings.contact_has_closed(locked):
        expect_answer(locked)


def expect_answer(locked: Locked) -> None:
    """The staff owe an answer from now, unless they did already. A platform looks after its own staff."""
    record = handoff_records.unsettled(locked.conn, locked.session.id)
    if record and record.deadline is None and (record.holder_id or not locked.session.transferred):
        start_deadline(locked)


def start_deadline(locked: Locked) -> None:
    handoff_records.change(locked, deadline=_deadline(locked, locked.snapshot()))


def late(conn: Connection) -> list[str]:
    return list(conn.scalars(_LATE))


def act_on_deadline(conn: Connection, session_id: str) -> Change:
    """Nobody has answered in time, so a follow-up is left. If somebody has taken over, the agent stays silent."""
    locked = Locked.by_id(conn, session_id)
    record = handoff_records.unsettled(conn, session_id)
    if not record or record.deadline is None or record.deadline > locked.now:
        return locked.change
    written = notes.of_session(conn, session_id)
    agents_notes = [note.text for note in written if note.author is None and note.created_at >= record.asked_at]
    follow_ups.leave(locked, "nobody_came", agents_notes[-1] if agents_notes else "")
    if record.came_at is None and record.reason != "staff":
        _give_up(locked, record)
    else:
        _lapse(locked, record)
    return locked.save()


def _give_up(locked: Locked, record: Handoff) -> None:
    """The agent carries on, unless the conversation has its place in a help desk's own queue."""
    _apologise(locked, "nobody_came")
    if locked.session.transferred and not _transfer_failed(locked.conn, locked.session.id, record.asked_at):
        handoff_records.settle(locked, "follow_up")
    else:
        handoff.give_back(locked, "follow_up")


def _lapse(locked: Locked, record: Handoff) -> None:
    """The team hears of each wait. The contact is told once a day at most."""
    handoff_records.change(locked, deadline=None, holder_id=None, holder=None)
    _call_team(locked, "was taken over, and is still waiting for an answer")
    told = select(messages.c.seq).filter_by(session_id=locked.session.id, reason="still_waiting")
    if not locked.conn.scalar(told.where(messages.c.created_at >= max(record.asked_at, locked.now - DAY)).limit(1)):
        _apologise(locked, "still_waiting")


def _apologise(locked: Locked, key: str) -> None:
    """A follow-up is promised only where the team has switched `handoff` on."""
    promise = follow_ups.promise(locked.session) if follow_ups.settings_of(locked.snapshot()) else []
    locked.say("notice", " ".join(map(locked.notice, [key, *promise])), reason=key)


def _call_team(locked: Locked, news: str) -> None:
    session = locked.session
    text = f"A contact of {session.agent} on {session.channel} {news}."
    alert = Alert("waiting", text, f"/desk/{session.id}", session.agent, session.channel, session.id)
    alerts.sound(locked.conn, f"waiting:{session.id}", alert)


def _deadline(locked: Locked, snapshot: Snapshot | None) -> float:
    """The staff can also take over the sessions of an agent that cannot call them."""
    return locked.now + (follow_ups.settings_of(snapshot) or HandoffSettings()).wait_minutes * 60


def _transfer_failed(conn: Connection, session_id: str, since: float) -> bool:
    failed = outbox.c.session_id == session_id, outbox.c.status == "failed", outbox.c.created_at >= since
    return any(
        outgoing and outgoing.transfer for outgoing in conn.scalars(select(outbox.c.outgoing).where(*failed)).all()
    )
