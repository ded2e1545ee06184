"""The route behind the tool `ask_agent` of `/mcp`."""

from msgspec import Struct
from msgspec.structs import replace
from pydantic import Field

from engine.base.config import Config, Name
from engine.base.ids import new_id
from engine.messages import Inbound, Origin, Receipt, Reply, built_in_channels, parts_as_text
from router.accounts.members import Access
from router.api.services import Call
from router.http import replies
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class Question(Config):
    text: str = Field(pattern=r"\S")
    conversation: Name | None = None
    """That of an earlier answer of yours, to go on from there. Left out, a new one begins."""


class Answer(Struct):
    conversation: str
    receipt: Receipt
    reply: Reply | None
    """Null if the staff have the session. Its text ends with its cards and numbered choices."""


@endpoints.post("/api/agents/{name}/ask", Access.DESK, audited=False)
async def ask_agent(call: Call, name: str, body: Question) -> Answer:
    """Ask the live version, and wait for its reply. The team can read the session, on the channel `@team`."""
    member, conversation = call.member, body.conversation or new_id("ask")
    key = f"{member.id}:{conversation}"
    inbound = Inbound(key, body.text, user_id=member.id, user_name=member.name, sees_numbers=True)
    awaited = await call.engine.follow(Origin(name, built_in_channels.TEAM, can_refuse=True), inbound)
    reply = await replies.wait_for_reply(awaited)
    return Answer(conversation, awaited.receipt, replace(reply, text=parts_as_text.of_reply(reply)) if reply else None)
