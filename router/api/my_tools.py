"""The tools that an account's chats can use, and what it lets them do."""

from msgspec import Struct

from router.access import Access
from router.chat_tools import settings
from router.chat_tools.listed import Listed
from router.chat_tools.servers import Kind, Servers
from router.chat_tools.settings import Choices
from router.endpoints import Call, Endpoints
from router.mcp_server import tools
from router.services.chat_tools import ChatToolService

endpoints = Endpoints()


class Source(Struct):
    name: str
    kind: Kind
    choices: Choices


@endpoints.get("/api/me/mcp-servers/{name}/tools", Access.CHAT)
async def list_my_tools(call: Call, name: str) -> dict[str, list[Listed]]:
    """Connect to any server that your chats can use, and list what it offers."""
    return {"tools": await (await servers(call).get(call.member, name)).tools(fresh=True)}


@endpoints.get("/api/me/tool-choices", Access.CHAT)
async def list_tool_choices(call: Call) -> dict[str, list[Source]]:
    """The servers that your chats can use: the built-in one, yours and, with the right `edit`, the organisation's."""
    return {"servers": [Source(s.name, s.kind, s.choices) for s in await servers(call).all(call.member)]}


@endpoints.put("/api/me/tool-choices/{name}", Access.CHAT)
async def put_tool_choices(call: Call, name: str, body: Choices) -> None:
    """Switch a server on or off for your chats, and say which of its tools need your approval."""
    server, engine = await servers(call).get(call.member, name), call.engine
    for tool in set(body.allowed) - set(server.choices.allowed):
        require_rights_for(call, name, tool)
    await engine.store.configure(settings.choose, engine.vault, call.member.id, name, server.endpoint, body)


def servers(call: Call) -> Servers:
    return call.app.service(ChatToolService).servers


def require_rights_for(call: Call, server: str, tool: str) -> None:
    """A token cannot approve a tool of ours that it could not call."""
    if server == tools.NAME and tool in tools.TOOLS:
        tools.TOOLS[tool].require_rights(call.member)
