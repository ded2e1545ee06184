"""The leases of running turns: renewing and releasing them, and finding those that have run out."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, select, update

from engine.sessions.locked import Locked
from engine.sessions.work import LEASE_SECONDS, Pulse
from engine.store.tables import NOW
from engine.store.tables import sessions as tables
from engine.store.tables.sessions import IS_RUNNING
from engine.store.tables.sessions import pauses as paused

MOST_CRASHES = 4

Held = tuple[str, int]
"""A session's id, and the fence of its turn."""


class Abandoned(NamedTuple):
    """A turn that no process runs."""

    held: Held
    crashes: int
    """How many crashes have cut the turn off, the latest included."""
    would_run: bool
    """Whether the turn would go on. If not, taking it over only ends or pauses it."""


_RUN_OUT = 1.0
_RELEASED = 0.0
"""The lease of a turn that the last process gave up in good order. That is no crash."""
_HANDED_ON = -1.0
"""The lease of a turn that was given up in good order, while another process stays to carry on at once."""
_HELD_BACK = -2.0
"""The lease of a turn in a restored backup. Unless it is stopped, it waits until the channels are resumed."""

_IDS_AT_ONCE = 1000

_turns = tables.turns
_LEASE = update(_turns).where(_turns.c.session_id == bindparam("session"), _turns.c.fence == bindparam("turn"))


def renew(conn: Connection, held: Collection[Held]) -> None:
    conn.execute(_LEASE.where(_turns.c.lease_until > _RELEASED).values(lease_until=NOW + LEASE_SECONDS), _keys(held))


def release(conn: Connection, held: Collection[Held], handed_on: bool) -> None:
    conn.execute(_LEASE.values(lease_until=_HANDED_ON if handed_on else _RELEASED), _keys(held))


def expire(conn: Connection, held: Collection[Held]) -> None:
    """End the leases of turns whose process is known to be dead."""
    conn.execute(_LEASE.where(_turns.c.lease_until > _RELEASED).values(lease_until=_RUN_OUT), _keys(held))


def hold_back(conn: Connection) -> int:
    """Hold back a restored backup's turns, and give their number. A turn that waits for its person stays as it is."""
    would_go_on = IS_RUNNING, _turns.c.session_id.not_in(select(paused.c.session_id))
    return conn.execute(update(_turns).where(*would_go_on).values(lease_until=_HELD_BACK)).rowcount


def release_held_back(conn: Connection) -> None:
    conn.execute(update(_turns).where(IS_RUNNING, _turns.c.lease_until == _HELD_BACK).values(lease_until=_RELEASED))


def unexpired(conn: Connection) -> list[Held]:
    return [turn.held for turn in _running(conn, _turns.c.lease_until >= NOW)]


def expired(conn: Connection) -> list[Abandoned]:
    return _running(conn, _turns.c.lease_until < NOW)


def released(conn: Connection) -> list[Abandoned]:
    return _running(conn, _turns.c.lease_until <= _RELEASED)


def pulses(conn: Connection, session_ids: list[str]) -> list[Pulse]:
    """The sessions' pulses. A deleted session has none."""
    columns = tables.sessions.c
    query = select(*(NOW if name == "updated_at" else columns[name] for name in Pulse.__struct_fields__))
    return [
        Pulse(*row)
        for start in range(0, len(session_ids), _IDS_AT_ONCE)
        for row in conn.execute(query.where(columns.id.in_(session_ids[start : start + _IDS_AT_ONCE])))
    ]


class Lapse(NamedTuple):
    """How a turn came to be without a process."""

    crashed: bool
    handed_on: bool


def lapse(locked: Locked, fence: int) -> Lapse | None:
    """None if the turn has ended, or its lease still runs."""
    this_turn = (_turns.c.session_id == locked.session.id) & (_turns.c.fence == fence)
    lease = locked.conn.scalar(select(_turns.c.lease_until).where(this_turn, IS_RUNNING))
    return None if lease is None or lease >= locked.now else Lapse(lease > _RELEASED, lease == _HANDED_ON)


def _running(conn: Connection, condition: ColumnElement[bool]) -> list[Abandoned]:
    turn, session = _turns.c, tables.sessions.c
    query = select(turn.session_id, turn.fence, turn.crashes, turn.lease_until, session.stopping, session.agent)
    query = query.where((turn.lease_until != _HELD_BACK) | session.stopping)
    found = []
    for row in conn.execute(query.join_from(_turns, tables.sessions).where(IS_RUNNING, condition)):
        crashes = row.crashes + (row.lease_until > _RELEASED)
        would_run = crashes < MOST_CRASHES and not row.stopping and (bool(row.agent) or row.lease_until == _HANDED_ON)
        found.append(Abandoned((row.session_id, row.fence), crashes, would_run))
    return found


def _keys(held: Collection[Held]) -> list[dict[str, object]]:
    return [{"session": session_id, "turn": fence} for session_id, fence in sorted(held)]
