"""Tools from MCP servers. An agent gets only those that its snapshot names."""

import asyncio
import importlib
import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, StringConstraints

from engine import resources
from engine.abilities import Ability, Freezer, Offer
from engine.config import Config, Name
from engine.errors import NotFound, Upstream
from engine.mcp_command import Command
from engine.mcp_servers import McpServer, declare_commands, declared_commands
from engine.resources import ORGANISATION
from engine.sessions.work import Work
from engine.tasks import Tasks
from engine.tools import Tool

if TYPE_CHECKING:
    from engine.abilities.mcp.connection import Connection
    from engine.engine import Engine

log = logging.getLogger(__name__)

ToolName = Annotated[str, StringConstraints(min_length=1, max_length=200)]


class McpSettings(Config):
    tools: dict[Name, list[ToolName]] = Field(default_factory=dict)
    """The tools that the agent may call, by MCP server."""
    safe_tools: dict[Name, list[ToolName]] = Field(default_factory=dict)
    """Those of them that do no harm when run twice. The model may retry one whose outcome is unknown."""


class Mcp(Ability):
    name = "mcp"
    Settings = McpSettings

    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self._connections: dict[tuple[str, str], Connection] = {}
        self._tasks = Tasks()

    async def start(self) -> None:
        await self.engine.store.configure(declare_commands, list(self.engine.settings.mcp_servers))

    @staticmethod
    def is_on(draft: McpSettings) -> bool:
        return bool(draft.tools)

    @staticmethod
    def freeze(freezer: Freezer, draft: McpSettings) -> None:
        commands = declared_commands(freezer.conn) if draft.tools else ()
        for server in draft.tools:
            if server not in commands:
                freezer.use("tools", McpServer, server)
        for server, names in draft.safe_tools.items():
            for name in sorted(set(names) - set(draft.tools.get(server, ()))):
                freezer.problems.append(f"safe_tools: {name!r} is not among the tools of {server!r}")

    async def inspect(self, draft: McpSettings) -> list[str]:
        """A server that is down does not stop a publish: like its credentials, its health is live."""
        problems = []
        for server, names in draft.tools.items():
            try:
                offered = await (await self.connection(server)).tools(fresh=True)
            except (NotFound, Upstream):
                continue
            problems += [f"tools: {server!r} has no tool named {name!r}" for name in names if name not in offered]
        return problems

    async def offer(self, work: Work) -> Offer:
        draft: Any = work.snapshot.draft
        found = await asyncio.gather(*(self._allowed(work, server, draft) for server in draft.tools))
        tools = [tool for some in found for tool in some]
        offered = {(tool.source, tool.name) for tool in tools}
        missing = [name for server, names in draft.tools.items() for name in names if (server, name) not in offered]
        prompt = f"These tools cannot be reached at the moment: {', '.join(missing)}." if missing else ""
        return Offer(prompt, [_named_apart(tool, draft) for tool in tools])

    async def connection(self, server: str, owner: str = ORGANISATION) -> "Connection":
        """The one connection to a server, with today's credentials."""
        if not self._connections:
            await asyncio.to_thread(_load_libraries)
        from engine.abilities.mcp.connection import Connection

        target: Command | McpServer | None = (
            self.engine.settings.mcp_servers.get(server) if owner == ORGANISATION else None
        )
        if target is None:
            target = (await self.engine.store.lookup(resources.get, self.engine.vault, McpServer, server, owner)).value
        if not (connection := self._connections.get((owner, server))):
            connection = self._connections[owner, server] = Connection(server, self.engine.guard, self._tasks)
        connection.point_at(target)
        return connection

    def forget(self, server: str, owner: str = ORGANISATION) -> None:
        """Close the connection once its calls in flight have ended."""
        if connection := self._connections.pop((owner, server), None):
            connection.point_at(None)

    async def close(self) -> None:
        await self._tasks.cancel()

    async def _allowed(self, work: Work, server: str, draft: McpSettings) -> list[Tool]:
        try:
            connection = await self.connection(server, work.snapshot.body.owner)
            offered = await connection.tools()
        except (NotFound, Upstream) as error:
            log.warning("A turn of %s goes without tools: %s", work.snapshot.agent, error)
            return []
        safe = draft.safe_tools.get(server, ())
        names = [
            name
            for name in dict.fromkeys(draft.tools[server])
            if name in offered and _is_for_models(offered[name].meta)
        ]
        return [connection.tool(name, safe=name in safe) for name in names]


def _load_libraries() -> None:
    """They take 35 MB and half a second, for which they would hold up the event loop."""
    for name in ("engine.abilities.mcp.connection", "jsonschema"):
        importlib.import_module(name)


def _is_for_models(meta: Any) -> bool:
    """A server may keep a tool for its own MCP App."""
    match meta:
        case {"ui": {"visibility": list(visibility)}}:
            return "model" in visibility
    return True


def _named_apart(tool: Tool, draft: McpSettings) -> Tool:
    """A name that two servers share goes by the draft, so that it means the same tool whichever of them is down."""
    first = next(server for server, names in draft.tools.items() if tool.name in names)
    return tool if first == tool.source else replace(tool, alias=f"{tool.source}_{tool.name}")


ABILITY = Mcp
