"""The session browser: search, filters, and the whole story of a message."""

from typing import TypedDict

from msgspec import Struct

from channels.config import Channel
from engine.agents import stored_agents
from engine.messages import Delivery, built_in_channels
from engine.search import session_search
from engine.search.session_search import Filter, Results
from engine.sessions import WholeReceipt, transcript
from engine.store import resources
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class Choices(Struct):
    agents: list[str]
    channels: list[str]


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
    agents = await call.engine.store.read(stored_agents.names)
    channels = await call.engine.store.read(resources.names, Channel.resource_kind)
    built_in = [built_in_channels.API, built_in_channels.COMPLETIONS, built_in_channels.TEAM, built_in_channels.DEBUG]
    return Choices(agents, [*channels, *built_in])


@endpoints.get("/api/sessions/{id}/messages/{message_id}/receipt", Access.DESK)
async def get_receipt(call: Call, id: str, message_id: str) -> WholeReceipt:
    """What became of a contact's message, and which others were merged with it."""
    await call.engine.agent_session(id)
    return await call.engine.store.read(transcript.whole_receipt, id, message_id)


@endpoints.get("/api/sessions/{id}/messages/{message_id}/delivery", Access.DESK)
async def get_delivery(call: Call, id: str, message_id: str) -> ReplyDelivery:
    """How far a reply, notice or staff message has got. Null where the contact reads it from the session."""
    await call.engine.agent_session(id)
    return {"delivery": (await call.engine.store.read(transcript.one_message, id, message_id)).delivery}
