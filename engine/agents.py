"""Saving, publishing and rolling back. Each function is one transaction."""

from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from engine import abilities, canaries, differences, prices, resources, snapshots
from engine.canaries import Canary
from engine.differences import Difference
from engine.draft import Draft, draft_model
from engine.errors import Conflict, NotFound
from engine.ids import new_id
from engine.privacy import periods, scrubs
from engine.replay import gate
from engine.resources import Use
from engine.snapshots import Body
from engine.tables import NOW
from engine.tables import config as tables
from engine.tables.config import agents
from engine.tables.sessions import sessions


class Agent(Struct):
    name: str
    draft: dict[str, Any]
    revision: int
    """Counts the saves of the draft."""
    live_version: int | None
    changes: list[Difference]
    """What publishing would change. It includes edits to the profiles that the draft uses."""
    problems: list[str]
    """What keeps the draft from being published."""
    updated_at: float
    canary: Canary | None
    """The latest one, open or not."""
    retention_days: int | None
    """The period that is in force. Null if all sessions are kept."""


class Version(Struct):
    version: int
    note: str
    author: str
    created_at: float
    live: bool


def save_draft(conn: Connection, name: str, draft: Draft, expected_revision: int | None = None) -> Agent:
    """Create the agent or replace its draft. Revision 0 expects that there is no agent yet."""
    values = draft.model_dump(mode="json")
    old = conn.execute(select(agents).where(agents.c.name == name)).first()
    revision = old.revision if old else 0
    _expect(revision, expected_revision)
    row = {"draft": values, "revision": revision + 1, "updated_at": NOW}
    if not old:
        conn.execute(insert(agents).values(name=name, **row))
    elif old.draft != values:
        conn.execute(update(agents).where(agents.c.name == name).values(row))
    return describe(conn, name)


def load_draft(conn: Connection, name: str) -> Draft:
    return _draft(require(conn, name))


def describe(conn: Connection, name: str) -> Agent:
    row = require(conn, name)
    body, problems = snapshots.freeze(conn, name, _draft(row))
    problems += prices.problems(conn, name, body)
    live = snapshots.load(conn, row.live_snapshot_id) if row.live_snapshot_id else None
    changes = differences.between(live.body if live else None, body)
    version = live.version if live else None
    canary = canaries.latest(conn, name)
    days = periods.in_force(conn, name)
    return Agent(name, body.draft, row.revision, version, changes, problems, row.updated_at, canary, days)


def describe_all(conn: Connection) -> list[Agent]:
    return [describe(conn, name) for name in conn.scalars(select(agents.c.name).order_by(agents.c.name)).all()]


def publish(
    conn: Connection,
    name: str,
    note: str = "",
    author: str = "",
    expected_revision: int | None = None,
    known_problems: tuple[str, ...] = (),
    canary_percent: float | None = None,
    override_checks: str | None = None,
) -> int:
    """`known_problems` are those that were found outside the database, to be named with the rest."""
    row = require(conn, name)
    _expect(row.revision, expected_revision)
    body, problems = snapshots.freeze(conn, name, _draft(row))
    problems += prices.problems(conn, name, body)
    snapshots.refuse_problems([*problems, *known_problems], "The draft cannot be published")
    note = gate.admit(conn, row, body, note, override_checks)
    if canary_percent is not None:
        body = periods.at_least(body, periods.in_force(conn, name))
    return _go_live(conn, name, body, note, author, canary_percent)


def rollback(conn: Connection, name: str, version: int, author: str = "") -> int:
    """Publish a copy of an old snapshot, which keeps sessions at least as long as now. The draft stays as it is."""
    body = periods.at_least(load_version(conn, name, version).body, periods.in_force(conn, name))
    gone = [use for use in body.uses if not _is_intact(conn, use)]
    problems = [f"the {use.kind} {use.name!r} was deleted{' or has another URL' if use.url else ''}" for use in gone]
    snapshots.refuse_problems(problems or prices.problems(conn, name, body), f"Version {version} cannot be restored")
    return _go_live(conn, name, body, f"Rollback to version {version}", author)


def retention_notice(conn: Connection, name: str, version: int | None = None) -> str | None:
    """What stays in force, if that is not the retention period of this version or, without one, of the draft."""
    draft = load_version(conn, name, version).body.draft if version else require(conn, name).draft
    return periods.notice(periods.in_force(conn, name), draft.get(periods.SETTING), version)


def lengthen_retention(conn: Connection, name: str, days: int | None, note: str) -> None:
    """Publish a copy of the live version that keeps sessions for so long."""
    body = snapshots.load(conn, require(conn, name).live_snapshot_id).body
    _go_live(conn, name, periods.at_least(body, days), note, "")


def load_version(conn: Connection, name: str, version: int) -> snapshots.Snapshot:
    require(conn, name)
    table = tables.snapshots
    snapshot_id = conn.scalar(select(table.c.id).where(table.c.agent == name, table.c.version == version))
    if snapshot_id is None:
        raise NotFound("not_found", f"The agent {name!r} has no version {version}.")
    return snapshots.load(conn, snapshot_id)


def versions(conn: Connection, name: str) -> list[Version]:
    """Newest first."""
    live, table = require(conn, name).live_snapshot_id, tables.snapshots
    rows = conn.execute(
        select(table.c.id, table.c.version, table.c.note, table.c.author, table.c.created_at)
        .where(table.c.agent == name, table.c.version.is_not(None))
        .order_by(table.c.version.desc())
    )
    return [Version(row.version, row.note, row.author, row.created_at, row.id == live) for row in rows]


def remove(conn: Connection, name: str) -> None:
    """Delete the agent with its snapshots, keys and sessions."""
    require(conn, name)
    rows = conn.execute(select(tables.resources).where(tables.resources.c.kind == "channel"))
    if channels := [row.name for row in rows if row.config["agent"] == name]:
        raise Conflict("in_use", f"The agent {name!r} still has channels: {', '.join(channels)}.")
    if conn.scalar(select(sessions.c.id).where(sessions.c.agent == name, sessions.c.reply_id.is_not(None)).limit(1)):
        raise Conflict("in_use", f"The agent {name!r} is writing a reply. Stop it or wait, and try again.")
    conn.execute(delete(agents).where(agents.c.name == name))
    scrubs.ask_for_one(conn)


_BY_NAME = select(agents).where(agents.c.name == bindparam("name"))


def require(conn: Connection, name: str) -> Row[Any]:
    if row := conn.execute(_BY_NAME, {"name": name}).first():
        return row
    raise NotFound("not_found", f"There is no agent named {name!r}.")


def _is_intact(conn: Connection, use: Use) -> bool:
    return resources.is_intact(conn, use) or any(ability.keeps(conn, use) for ability in abilities.installed())


def _draft(row: Row[Any]) -> Draft:
    return draft_model().parse(row.draft)


def _expect(revision: int, expected: int | None) -> None:
    if expected is not None and expected != revision:
        message = f"Someone else has saved the draft: it is at revision {revision}, not {expected}."
        raise Conflict("draft_changed", message, revision=revision)


def _go_live(
    conn: Connection, name: str, body: Body, note: str, author: str, canary_percent: float | None = None
) -> int:
    table = tables.snapshots
    version = (conn.scalar(select(func.max(table.c.version)).where(table.c.agent == name)) or 0) + 1
    snapshot_id = new_id("snap")
    row = {"id": snapshot_id, "agent": name, "version": version, "note": note, "author": author}
    conn.execute(insert(table).values(**row, body=body.model_dump_json(), created_at=NOW))
    canaries.release(conn, name, snapshot_id, version, canary_percent)
    return version
