"""The organisation's MCP servers."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from msgspec import Struct

from engine.base.dumps import dump_of
from engine.errors import Conflict
from engine.store import resources
from engine.store.resources import Saved, Stored
from engine.tools import McpServer, credentials
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints

if TYPE_CHECKING:
    from mcp_types import Tool

endpoints = Endpoints()


class ListedTool(Struct):
    name: str
    description: str
    parameters: dict[str, Any]
    claims_read_only: bool
    """The server's own word. Stellwerk does not rely on it."""

    @classmethod
    def of(cls, tool: "Tool") -> "ListedTool":
        claim = bool(tool.annotations and tool.annotations.read_only_hint)
        return cls(tool.name, tool.description or "", tool.input_schema, claim)


class CommandServer(TypedDict):
    """A server of the settings file."""

    name: str
    command: Literal[True]


class ServerCredentials(TypedDict):
    credentials: credentials.ShownCredentials


McpServerView = Annotated[dict[str, Any], dump_of(McpServer, Saved, ServerCredentials)]
AnyServerView = Annotated[dict[str, Any], dump_of(McpServer, Saved, ServerCredentials, otherwise=CommandServer)]


class McpServerList(TypedDict):
    mcp_servers: list[AnyServerView]


class ListedToolList(TypedDict):
    tools: list[ListedTool]


@endpoints.get("/api/mcp-servers", Access.READ)
async def list_mcp_servers(call: Call) -> McpServerList:
    """All servers. Those with `command: true` come from the settings file."""
    stored = await call.engine.store.read(resources.find_all, call.engine.vault, McpServer)
    commands = [{"name": name, "command": True} for name in call.engine.settings.mcp_servers]
    return {"mcp_servers": [_view(server) for server in stored] + commands}


@endpoints.get("/api/mcp-servers/{name}", Access.READ)
async def get_mcp_server(call: Call, name: str) -> AnyServerView:
    """One server, without its secrets."""
    if name in call.engine.settings.mcp_servers:
        return {"name": name, "command": True}
    return _view(await call.engine.store.read(resources.get, call.engine.vault, McpServer, name))


@endpoints.put("/api/mcp-servers/{name}", Access.EDIT)
async def put_mcp_server(call: Call, name: str, body: McpServer) -> McpServerView:
    """Create or replace a server. One that runs a command can only be declared in the settings file."""
    _refuse_command(call, name)
    for address in body.addresses:
        call.engine.guard.check(address)
    return _view(await revisions.save(call, name, body))


@endpoints.delete("/api/mcp-servers/{name}", Access.EDIT)
async def delete_mcp_server(call: Call, name: str) -> None:
    """Delete a server. Refused while a live version uses it."""
    _refuse_command(call, name)
    await call.engine.store.configure(resources.remove, McpServer.resource_kind, name)
    call.engine.mcp.forget(name)


@endpoints.get("/api/mcp-servers/{name}/tools", Access.EDIT)
async def list_mcp_tools(call: Call, name: str) -> ListedToolList:
    """Connect, and list what the server offers."""
    tools = await (await call.engine.mcp.get(name)).tools(fresh=True)
    return {"tools": [ListedTool.of(tool) for tool in tools.values()]}


def _view(stored: Stored[McpServer]) -> dict[str, Any]:
    shown = credentials.shown(stored.value.headers, None, stored.value.client_credentials)
    return {**stored.view(), **ServerCredentials(credentials=shown)}


def _refuse_command(call: Call, name: str) -> None:
    if name in call.engine.settings.mcp_servers:
        raise Conflict("name_taken", f"The MCP server {name!r} is declared in the settings file.")
