"""A canary is a version that a share of the sessions gets, while the rest stay on the live one.

A turn finds it on the agent's row. The table `canaries` is the record.
"""

from hashlib import blake2b
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import Connection, insert, select, update

from engine.agents import periods, snapshots
from engine.errors import Conflict
from engine.store.tables import NOW
from engine.store.tables.config import agents
from engine.store.tables.insight import canaries

State = Literal["open", "promoted", "withdrawn", "failed", "replaced"]


class Canary(Struct):
    version: int
    live_version: int
    """The one that it ran beside."""
    percent: float
    state: State
    """`failed` if it withdrew itself, `replaced` if a publish or a rollback ended it."""
    opened_at: float
    ended_at: float | None


_CANARY = select(*(canaries.c[name] for name in Canary.__struct_fields__))


def takes(version: int | None, percent: float, session_id: str) -> bool:
    """Whether the session is on the canary's side. Each canary draws anew, so that it is not always the same people."""
    draw = blake2b(f"{version}/{session_id}".encode(), digest_size=4).digest()
    return int.from_bytes(draw) < percent / 100 * 2**32


def latest(conn: Connection, agent: str) -> Canary | None:
    """The agent's latest canary. No earlier one can be open."""
    row = conn.execute(_CANARY.filter_by(agent=agent).order_by(canaries.c.version.desc()).limit(1)).first()
    return Canary(*row) if row else None


def of_versions(conn: Connection, agent: str) -> dict[int, Canary]:
    return {row.version: Canary(*row) for row in conn.execute(_CANARY.filter_by(agent=agent))}


def ending_notice(conn: Connection, agent: str) -> str | None:
    """For someone who is about to publish or roll back while a canary is open."""
    if (canary := latest(conn, agent)) and canary.state == "open":
        return f"This ends the canary of version {canary.version}, which {canary.percent:g}% of the sessions get."
    return None


def release(conn: Connection, agent: str, snapshot_id: str, version: int, percent: float | None) -> None:
    """Give a new snapshot to all sessions, or to `percent` of them. Either ends the canary before it."""
    _end(conn, agent, "replaced")
    if percent is None:
        _change(conn, agent, live_snapshot_id=snapshot_id)
        return
    if not (live_id := conn.scalar(select(agents.c.live_snapshot_id).where(agents.c.name == agent))):
        message = f"A canary runs beside a live version, and {agent!r} has none yet. Publish it to everyone first."
        raise Conflict("agent_not_published", message)
    _change(conn, agent, canary_snapshot_id=snapshot_id, canary_percent=percent)
    row = {"agent": agent, "version": version, "live_version": snapshots.load(conn, live_id).version}
    conn.execute(insert(canaries).values(**row, percent=percent, state="open", opened_at=NOW))


def decide(conn: Connection, agent: str, state: Literal["promoted", "withdrawn"], version: int | None = None) -> Canary:
    """With `version`, only that canary is meant, and not one that has replaced it since."""
    ended, canary = _end(conn, agent, state, version), latest(conn, agent)
    if ended and canary:
        return canary
    why = f" The latest, version {canary.version}, {_FATES[canary.state]}." if canary else ""
    which = f"version {version} as an" if version else "an"
    raise Conflict("no_canary", f"The agent {agent!r} does not have {which} open canary.{why}")


def give_up(conn: Connection, agent: str, version: int) -> bool:
    """Withdraw the canary as failed, and tell whether it was still open."""
    return _end(conn, agent, "failed", version)


_FATES = {
    "open": "is open",
    "promoted": "was promoted",
    "withdrawn": "was withdrawn",
    "failed": "withdrew itself",
    "replaced": "was replaced",
}


def _end(conn: Connection, agent: str, state: State, version: int | None = None) -> bool:
    # A canary gives up outside `configure`. The agent's row decides between that and a person's choice.
    held = select(agents.c.canary_snapshot_id).where(agents.c.name == agent).with_for_update(key_share=True)
    if not (snapshot_id := conn.scalar(held)) or version not in (None, snapshots.load(conn, snapshot_id).version):
        return False
    if state == "promoted":
        _refuse_shorter_retention(conn, agent, snapshot_id)
    live = {"live_snapshot_id": snapshot_id} if state == "promoted" else {}
    _change(conn, agent, canary_snapshot_id=None, canary_percent=None, **live)
    record = update(canaries).where(canaries.c.agent == agent, canaries.c.state == "open")
    conn.execute(record.values(state=state, ended_at=NOW))
    return True


def _refuse_shorter_retention(conn: Connection, agent: str, snapshot_id: str) -> None:
    """Only a canary that release 0.1.0 opened can have a shorter period than the live version."""
    days = periods.in_force(conn, agent)
    if periods.is_shorter(periods.of(snapshots.load(conn, snapshot_id).body), days):
        message = (
            f"This canary would delete sessions, which are now kept {periods.in_words(days)}. "
            "Open it anew to keep that period, or publish to everyone to shorten it."
        )
        raise Conflict("shortens_retention", message)


def _change(conn: Connection, agent: str, **columns: Any) -> None:
    conn.execute(update(agents).where(agents.c.name == agent).values(columns))
