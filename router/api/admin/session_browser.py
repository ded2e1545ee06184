"""The session browser: search, filters, and the whole story of a message."""

from typing import TypedDict

from msgspec import Struct
from sqlalchemy import Connection, select

from channels.config import Channel
from engine.errors import NotFound
from engine.messages import Delivery, Message, Receipt, built_in_channels
from engine.search import session_search
from engine.search.session_search import Filter, Results
from engine.sessions import transcript
from engine.store.tables.config import agents, resources
from engine.store.tables.sessions import messages
from router.accounts.members import Access
from router.api.admin.sessions import agent_session
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class Choices(Struct):
    agents: list[str]
    channels: list[str]


class Sibling(Struct):
    id: str
    text: str


class WholeReceipt(Struct):
    receipt: Receipt
    merged_with: list[Sibling]
    """The other messages that went into the same reply, in order."""


class ReplyDelivery(TypedDict):
    delivery: Delivery | None


@endpoints.get("/api/search/sessions", Access.DESK)
async def search_sessions(call: Call, query: Filter) -> Results:
    """Newest first: by the session's latest message or, with `q`, by the matching message.

    A message can be found about two seconds after it arrived. With `q`, a session may come again on a later page.
    """
    return await call.engine.store.read(session_search.find, query)


@endpoints.get("/api/search/choices", Access.DESK)
async def list_search_choices(call: Call) -> Choices:
    """The names that a search can be narrowed to."""
    return await call.engine.store.read(_choices)


@endpoints.get("/api/sessions/{id}/messages/{message_id}/receipt", Access.DESK)
async def get_receipt(call: Call, id: str, message_id: str) -> WholeReceipt:
    """What became of a contact's message, and which others were merged with it."""
    await agent_session(call, id)
    return await call.engine.store.read(_whole_receipt, id, message_id)


@endpoints.get("/api/sessions/{id}/messages/{message_id}/delivery", Access.DESK)
async def get_delivery(call: Call, id: str, message_id: str) -> ReplyDelivery:
    """How far a reply, notice or staff message has got. Null where the contact reads it from the session."""
    await agent_session(call, id)
    return {"delivery": (await call.engine.store.read(_message, id, message_id)).delivery}


def _choices(conn: Connection) -> Choices:
    channels = conn.scalars(select(resources.c.name).where(resources.c.kind == Channel.resource_kind))
    built_in = [built_in_channels.API, built_in_channels.COMPLETIONS, built_in_channels.TEAM, built_in_channels.DEBUG]
    return Choices(sorted(conn.scalars(select(agents.c.name))), [*sorted(channels), *built_in])


def _message(conn: Connection, session_id: str, message_id: str) -> Message:
    seq = conn.scalar(select(messages.c.seq).where(messages.c.session_id == session_id, messages.c.id == message_id))
    if seq is None:
        raise NotFound("not_found", "This session has no such message.")
    return transcript.page(conn, session_id, 1, seq + 1).messages[0]


def _whole_receipt(conn: Connection, session_id: str, message_id: str) -> WholeReceipt:
    if not (receipt := _message(conn, session_id, message_id).receipt):
        raise NotFound("not_found", "Only a contact's message has a receipt.")
    others = select(messages.c.id, messages.c.text).order_by(messages.c.seq)
    others = others.where(messages.c.session_id == session_id, messages.c.role == "user", messages.c.id != message_id)
    merged = conn.execute(others.where(messages.c.reply_id == receipt.reply_id)).all() if receipt.reply_id else ()
    return WholeReceipt(receipt, [Sibling(*row) for row in merged])
