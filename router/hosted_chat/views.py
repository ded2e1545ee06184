"""A view is one appearance of an app in a chat: the call that opened it, and what it wants the model to know."""

from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, bindparam, select, update

from engine.chats import stored_chats
from engine.errors import NotFound
from engine.store import Query, upsert
from engine.store.tables import NOW
from engine.store.tables.apps import app_views as views
from engine.tools import Result
from router.hosted_chat.calls import Use, for_app

WORKSPACE = "workspace_open"
MOST_LISTED = 200
MOST_CONTEXTS = 5


class View(Struct):
    id: str
    server: str
    endpoint: str
    tool: str
    reply_id: str | None = None
    """With `call_id`, the model's call that opened it. Null for a Live Workspace that the person opened."""
    call_id: str | None = None


_VIEW = select(*(views.c[name] for name in View.__struct_fields__))


def save(
    conn: Connection, use: Use, result: Result, view_id: str, reply_id: str | None = None, call_id: str | None = None
) -> View:
    stored_chats.lock(conn, use.server.api.member.id, use.chat_id)
    view = View(view_id, use.server.name, use.server.endpoint, use.tool.name, reply_id, call_id)
    row = {name: getattr(view, name) for name in View.__struct_fields__}
    row |= {"arguments": use.arguments, "result": for_app(result), "model_context": "", "updated_at": NOW}
    statement = upsert(conn, views).values(session_id=use.chat_id, **row)
    conn.execute(statement.on_conflict_do_update(index_elements=views.primary_key, set_=row))
    return view


def latest(conn: Connection, owner: str, chat_id: str) -> list[View]:
    """The views that the model's calls opened, newest first."""
    stored_chats.get(conn, owner, chat_id)
    query = _VIEW.where(views.c.session_id == chat_id, views.c.reply_id.is_not(None))
    return [View(*row) for row in conn.execute(query.order_by(views.c.id.desc()).limit(MOST_LISTED))]


def get(conn: Connection, owner: str, chat_id: str, view_id: str) -> View:
    stored_chats.get(conn, owner, chat_id)
    if row := conn.execute(_VIEW.where(views.c.session_id == chat_id, views.c.id == view_id)).first():
        return View(*row)
    raise NotFound("not_found", "This chat has no such view.")


def with_call(conn: Connection, owner: str, chat_id: str, view_id: str) -> tuple[View, dict[str, Any], dict[str, Any]]:
    """The view, its call's arguments and the whole result."""
    view = get(conn, owner, chat_id, view_id)
    query = select(views.c.arguments, views.c.result).where(views.c.session_id == chat_id, views.c.id == view_id)
    arguments, result = conn.execute(query).one()
    return view, arguments, result


def set_context(conn: Connection, owner: str, chat_id: str, view_id: str, text: str) -> None:
    if get(conn, owner, chat_id, view_id).tool == WORKSPACE:
        close_workspace(conn, owner, chat_id)  # One workspace takes the place of another.
    change = update(views).values(model_context=text, updated_at=NOW)
    conn.execute(change.where(views.c.session_id == chat_id, views.c.id == view_id))


def close_workspace(conn: Connection, owner: str, chat_id: str) -> None:
    """A workspace tells the model what is on the screen, which is no longer true once it is closed."""
    stored_chats.get(conn, owner, chat_id)
    told = update(views).where(views.c.session_id == chat_id, views.c.tool == WORKSPACE, views.c.model_context != "")
    conn.execute(told.values(model_context=""))


_CONTEXTS = Query(
    select(views.c.server, views.c.tool, views.c.model_context)
    .where(views.c.session_id == bindparam("chat"), views.c.model_context != "")
    .order_by(views.c.updated_at.desc())
    .limit(MOST_CONTEXTS)
)


def contexts(conn: Connection, chat_id: str) -> list[dict[str, str]]:
    return [{"server": server, "app": tool, "says": text} for server, tool, text in _CONTEXTS(conn, {"chat": chat_id})]
