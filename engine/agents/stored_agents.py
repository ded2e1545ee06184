"""An agent's row and its versions. Each function is one transaction, or a part of one."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select

from engine.agents import canaries, periods, snapshots
from engine.agents.draft import Draft
from engine.agents.snapshots import Body
from engine.base.ids import new_id
from engine.errors import Conflict, NotFound
from engine.store import scrubs
from engine.store.tables import NOW
from engine.store.tables import config as tables
from engine.store.tables.config import agents
from engine.store.tables.sessions import sessions
from engine.tools.pins import known_arguments


class Version(Struct):
    version: int
    note: str
    author: str
    created_at: float
    live: bool
    canary: canaries.Canary | None
    """Set if it was published as one."""


def load_draft(conn: Connection, name: str) -> Draft:
    return Draft.parse(require(conn, name).draft)


def names(conn: Connection) -> list[str]:
    return sorted(conn.scalars(select(agents.c.name)))


def live_snapshot(conn: Connection, name: str) -> snapshots.Snapshot | None:
    snapshot_id = require(conn, name).live_snapshot_id
    return snapshots.load(conn, snapshot_id) if snapshot_id else None


def picture_hosts(conn: Connection, name: str) -> list[str]:
    """The hosts from which the live version and the canary may show pictures."""
    return [host for draft in _running(conn, name) if draft.options for host in draft.options.picture_hosts]


def notice_languages(conn: Connection, name: str) -> set[str]:
    """Those in which the live version or the canary words a notice."""
    return {language for draft in _running(conn, name) for texts in draft.notices.values() for language in texts}


def _running(conn: Connection, name: str) -> list[Draft]:
    versions = select(agents.c.live_snapshot_id, agents.c.canary_snapshot_id).where(agents.c.name == name)
    return [snapshots.load(conn, each).draft for each in conn.execute(versions).first() or () if each]


def published_picture_hosts(conn: Connection) -> list[str]:
    return [host for name in names(conn) for host in picture_hosts(conn, name)]


def draft_picture_hosts(conn: Connection) -> list[str]:
    drafts = map(Draft.parse, conn.scalars(select(agents.c.draft).order_by(agents.c.name)).all())
    return [host for draft in drafts if draft.options for host in draft.options.picture_hosts]


def decide_canary(
    conn: Connection, name: str, state: Literal["promoted", "withdrawn"], version: int | None
) -> tuple[canaries.Canary, str | None]:
    """End the open canary. Gives it, and the `retention_notice` that holds afterwards."""
    require(conn, name)
    return canaries.decide(conn, name, state, version), retention_notice(conn, name)


def retention_notice(conn: Connection, name: str, version: int | None = None) -> str | None:
    """What stays in force, if that is not the retention period of this version or, without one, of the draft."""
    draft = load_version(conn, name, version).body.draft if version else require(conn, name).draft
    return periods.notice(periods.in_force(conn, name), draft.get(periods.SETTING), version)


def lengthen_retention(conn: Connection, name: str, days: int | None, note: str) -> None:
    """Publish a copy of the live version that keeps sessions for so long."""
    body = snapshots.load(conn, require(conn, name).live_snapshot_id).body
    go_live(conn, name, periods.at_least(body, days), note, "")


def load_version(conn: Connection, name: str, version: int) -> snapshots.Snapshot:
    require(conn, name)
    table = tables.snapshots
    snapshot_id = conn.scalar(select(table.c.id).where(table.c.agent == name, table.c.version == version))
    if snapshot_id is None:
        raise NotFound("not_found", f"The agent {name!r} has no version {version}.")
    return snapshots.load(conn, snapshot_id)


def versions(conn: Connection, name: str) -> list[Version]:
    """The agent's versions, newest first."""
    live, table = require(conn, name).live_snapshot_id, tables.snapshots
    tried = canaries.of_versions(conn, name)
    rows = conn.execute(
        select(table.c.id, table.c.version, table.c.note, table.c.author, table.c.created_at)
        .where(table.c.agent == name, table.c.version.is_not(None))
        .order_by(table.c.version.desc())
    )
    return [Version(r.version, r.note, r.author, r.created_at, r.id == live, tried.get(r.version)) for r in rows]


def live_before(conn: Connection, name: str, version: int) -> int | None:
    """The version that was live when this one was published. A canary that was not promoted never was."""
    never_live = {each.version for each in canaries.of_versions(conn, name).values() if each.state != "promoted"}
    return next((earlier for earlier in range(version - 1, 0, -1) if earlier not in never_live), None)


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


def go_live(
    conn: Connection,
    name: str,
    body: Body,
    note: str,
    author: str,
    canary_percent: float | None = None,
    *,
    copy_of: int | None = None,
) -> int:
    """The version starts with the tools' arguments of the one that it copies, or else the live or the latest one."""
    table = tables.snapshots
    version = (conn.scalar(select(func.max(table.c.version)).where(table.c.agent == name)) or 0) + 1
    snapshot_id = new_id("snap")
    row = {"id": snapshot_id, "agent": name, "version": version, "note": note, "author": author}
    conn.execute(insert(table).values(**row, body=body.model_dump_json(), created_at=NOW))
    live = live_snapshot(conn, name)
    known_arguments.inherit(conn, version, name, filter(None, (copy_of, live.version if live else None, version - 1)))
    canaries.release(conn, name, snapshot_id, version, canary_percent)
    return version
