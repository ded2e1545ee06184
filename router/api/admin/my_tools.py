"""The tools that an account's chats can use, and what it lets them do."""

from typing import TypedDict

from msgspec import Struct
from sqlalchemy import Connection

from engine.store import resources
from router.accounts.members import Access
from router.api.services import Call
from router.hosted_chat import settings
from router.hosted_chat.listed import Listed
from router.hosted_chat.servers import Kind, Server, Servers
from router.hosted_chat.settings import Choices, StoredChoices
from router.http import revisions
from router.http.endpoints import Endpoints
from router.mcp_server import tools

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
    return {"tools": await (await servers(call).get(call.member, name)).tools(fresh=True)}


@endpoints.get("/api/me/tool-choices", Access.CHAT)
async def list_tool_choices(call: Call) -> ToolSourceList:
    """The servers that your chats can use: the built-in one, yours and, with the right `edit`, the organisation's."""
    return {"servers": await call.engine.store.read(_sources, call.member.id, await servers(call).all(call.member))}


@endpoints.put("/api/me/tool-choices/{name}", Access.CHAT)
async def put_tool_choices(call: Call, name: str, body: Choices) -> None:
    """Switch a server on or off for your chats, and say which of its tools need your approval.

    With the header `If-Match: <updated_at>`, it is refused if the choices were saved since.
    """
    server = await servers(call).get(call.member, name)
    for tool in set(body.allowed) - set(server.choices.allowed):
        require_rights_for(call, name, tool)
    stored = StoredChoices(url=server.endpoint, choices=body)
    await call.engine.store.configure(revisions.put, call, name, stored, call.member.id)


def servers(call: Call) -> Servers:
    return call.app.chat_servers


def require_rights_for(call: Call, server: str, tool: str) -> None:
    """A token cannot approve a tool of ours that it could not call."""
    if server == tools.NAME and tool in tools.TOOLS:
        tools.TOOLS[tool].require_rights(call.member)


def _sources(conn: Connection, owner: str, usable: list[Server]) -> list[ToolSource]:
    return [
        ToolSource(
            server.name,
            server.kind,
            settings.choices(conn, owner, server.name, server.endpoint),
            resources.updated_at(conn, StoredChoices.resource_kind, server.name, owner),
        )
        for server in usable
    ]
