"""The agents' connections to MCP servers, one for each server. The SDK is loaded with the first."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from engine.base import plugins
from engine.base.mcp_command import Command
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import NotFound, Upstream
from engine.guard import Guard
from engine.store import Spools, Store, Vault, resources
from engine.store.resources import ORGANISATION
from engine.tools.access_tokens import AccessTokens
from engine.tools.mcp_servers import McpServer, declare_commands

if TYPE_CHECKING:
    from mcp import types

    from engine.tools.mcp.connection import Connection


class McpConnections(Service):
    def __init__(
        self,
        store: Store,
        vault: Vault,
        guard: Guard,
        tokens: AccessTokens,
        spools: Spools,
        commands: Mapping[str, Command],
    ) -> None:
        self._store = store
        self._vault = vault
        self._guard = guard
        self._tokens = tokens
        self._spools = spools
        self._commands = commands
        self._connections: dict[tuple[str, str], Connection] = {}
        self._tasks = Tasks()

    async def start(self, tasks: Tasks) -> None:
        await self._store.configure(declare_commands, list(self._commands))

    async def get(self, server: str, owner: str = ORGANISATION) -> "Connection":
        """The one connection to a server, with today's credentials."""
        await plugins.load("engine.tools.mcp.connection", "jsonschema")
        from engine.tools.mcp.connection import Connection

        target: Command | McpServer | None = self._commands.get(server) if owner == ORGANISATION else None
        if target is None:
            target = (await self._store.lookup(resources.get, self._vault, McpServer, server, owner)).value
        if not (connection := self._connections.get((owner, server))):
            connection = Connection(server, self._guard, self._tokens, self._spools, self._tasks)
            self._connections[owner, server] = connection
        connection.point_at(target)
        return connection

    async def listed(self, server: str) -> "dict[str, types.Tool] | None":
        """The tools that the server has right now. None if it is down or unknown."""
        try:
            return await (await self.get(server)).tools(fresh=True)
        except (NotFound, Upstream):
            return None

    def forget(self, server: str, owner: str = ORGANISATION) -> None:
        """Close the connection once its calls in flight have ended."""
        if connection := self._connections.pop((owner, server), None):
            connection.point_at(None)

    async def close(self) -> None:
        await self._tasks.cancel()
