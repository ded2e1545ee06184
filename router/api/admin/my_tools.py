"""The tools that an account's chats can use, and what it lets them do."""

from typing import TypedDict

from msgspec import Struct

from router.accounts.members import Access
from router.api.services import Call
from router.hosted_chat import settings
from router.hosted_chat.listed_tool import Listed
from router.hosted_chat.servers import Kind
from router.hosted_chat.settings import Choices, StoredChoices
from router.http import revisions
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class ToolSource(Struct):
    name: str
    kind: Kind
    choices: Choices
    updated_at: float
    """Of the choices. 0 if none were saved."""


class ChatToolList(TypedDict):
    tools: list[Listed]


class ToolSourceList(TypedDict):
    servers: list[ToolSource]


@endpoints.get("/api/me/mcp-servers/{name}/tools", Access.CHAT)
async def list_my_tools(call: Call, name: str) -> ChatToolList:
    """Connect to any server that your chats can use, and list what it offers."""
    return {"tools": await (await call.app.chat_servers.get(call.member, name)).tools(fresh=True)}


@endpoints.get("/api/me/tool-choices", Access.CHAT)
async def list_tool_choices(call: Call) -> ToolSourceList:
    """The servers that your chats can use: the built-in one, yours and, with the right `edit`, the organisation's."""
    found = []
    for server in await call.app.chat_servers.all(call.member):
        dated = await call.engine.store.read(settings.dated_choices, call.member.id, server.name, server.endpoint)
        found.append(ToolSource(server.name, server.kind, *dated))
    return {"servers": found}


@endpoints.put("/api/me/tool-choices/{name}", Access.CHAT)
async def put_tool_choices(call: Call, name: str, body: Choices) -> None:
    """Switch a server on or off for your chats, and say which of its tools need your approval.

    With the header `If-Match: <updated_at>`, it is refused if the choices were saved since.
    """
    server = await call.app.chat_servers.get(call.member, name)
    for tool in set(body.allowed) - set(server.choices.allowed):
        call.app.chat_servers.require_rights(call.member, name, tool)
    stored = StoredChoices(url=server.endpoint, choices=body)
    await revisions.save(call, name, stored, call.member.id)
