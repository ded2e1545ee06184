"""Actions as the team sees them."""

from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Row, select

from engine.actions.records import Status
from engine.base.redaction import redact_fields
from engine.errors import NotFound
from engine.messages import built_in_channels
from engine.store.tables.actions import actions
from engine.store.tables.sessions import sessions

_SHOWN = (
    select(actions, *sessions.c["agent", "channel", "user_id", "user_name"])
    .join_from(actions, sessions)
    .where(sessions.c.channel != built_in_channels.REPLAY)
    .order_by(actions.c.id.desc())
)


class ShownArgument(Struct):
    name: str
    json: str
    pinned: Literal["no", "partly", "wholly"]


class ActionView(Struct):
    id: str
    session_id: str
    agent: str
    channel: str
    user_id: str | None
    user_name: str | None
    reply_id: str
    """Of the turn that made the call."""
    source: str
    """The MCP server or HTTP API."""
    tool: str
    arguments: dict[str, Any]
    """As the tool gets them, with its pins."""
    arguments_json: str
    """The same as text, for a reader that would round a long number."""
    shown_arguments: list[ShownArgument]
    """The same one by one, with what the model could not set."""
    status: Status
    question: str | None
    """What the contact was asked, in Markdown."""
    cause: str | None
    """Why it waits for approval, did not run, or has an unknown outcome."""
    result: str | None
    created_at: float
    confirmed_at: float | None
    decided_at: float | None
    decided_by: str | None
    """Who of the staff has approved or declined it."""
    checked_by: str | None
    """Who of the staff has looked into its unknown outcome."""
    expires_at: float | None
    """Set while it waits."""


class ActionPage(Struct, omit_defaults=True):
    actions: list[ActionView]
    """Newest first."""
    before: str | None = None
    """Pass it back for the next page. Absent on the last."""


def page(
    conn: Connection,
    limit: int,
    before: str | None = None,
    *,
    status: Status | None = None,
    session_id: str | None = None,
    agent: str | None = None,
) -> ActionPage:
    wanted = ((actions.c.status, status), (actions.c.session_id, session_id), (sessions.c.agent, agent))
    query = _SHOWN.where(*(column == value for column, value in wanted if value))
    rows = conn.execute((query.where(actions.c.id < before) if before else query).limit(limit + 1)).all()
    return ActionPage([_view(row) for row in rows[:limit]], rows[limit - 1].id if len(rows) > limit else None)


def one(conn: Connection, action_id: str) -> ActionView:
    if row := conn.execute(_SHOWN.where(actions.c.id == action_id)).first():
        return _view(row)
    raise NotFound("not_found", "There is no such action.")


def of_session(conn: Connection, session_id: str, *conditions: ColumnElement[bool]) -> list[ActionView]:
    """Oldest first."""
    return [_view(row) for row in conn.execute(_SHOWN.where(actions.c.session_id == session_id, *conditions))][::-1]


def _shown(row: Row[Any], name: str, value: Any) -> ShownArgument:
    text = msgspec.json.format(msgspec.json.encode(value)).decode()
    if name not in row.own_arguments:
        return ShownArgument(name, text, "wholly")
    return ShownArgument(name, text, "no" if row.own_arguments[name] == row.arguments[name] else "partly")


def _view(row: Row[Any]) -> ActionView:
    arguments: Any = redact_fields(row.arguments, public=msgspec.json.encode(row.own_arguments).decode())
    expires_at = row.due_at if row.status in ("confirming", "approving") else None
    made = {"arguments": arguments, "arguments_json": msgspec.json.encode(arguments).decode(), "expires_at": expires_at}
    shown = [_shown(row, name, value) for name, value in arguments.items()]
    values: dict[str, Any] = {**row._asdict(), **made, "shown_arguments": shown}
    return ActionView(*(values[name] for name in ActionView.__struct_fields__))
