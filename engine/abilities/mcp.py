"""Tools from MCP servers. An agent gets only those that its snapshot names."""

import asyncio
import logging
from dataclasses import replace
from typing import Any

from engine.agents import Draft, Freezer, Outside
from engine.errors import NotFound, Upstream
from engine.sessions import Work
from engine.tools import McpConnections, McpServer, Tool, declared_commands
from engine.turns import Ability, Offer

log = logging.getLogger(__name__)


class Mcp(Ability):
    name = "mcp"

    def __init__(self, connections: McpConnections) -> None:
        self._connections = connections

    def is_on(self, draft: Draft) -> bool:
        return bool(draft.tools)

    def freeze(self, freezer: Freezer, draft: Draft) -> None:
        commands = declared_commands(freezer.conn) if draft.tools else ()
        for server in draft.tools:
            if server not in commands:
                freezer.use("tools", McpServer, server)
        for server, names in draft.safe_tools.items():
            for name in sorted(set(names) - set(draft.tools.get(server, ()))):
                freezer.problems.append(f"safe_tools: {name!r} is not among the tools of {server!r}")

    async def inspect(self, agent: str, live: Draft | None, draft: Draft) -> Outside:
        """A server that is down does not stop a publish: like its credentials, its health is live."""
        problems = []
        for server, names in draft.tools.items():
            if (offered := await self._connections.listed(server)) is None:
                continue
            problems += [f"tools: {server!r} has no tool named {name!r}" for name in names if name not in offered]
        return Outside(problems)

    async def offer(self, work: Work) -> Offer:
        draft = work.snapshot.draft
        found = await asyncio.gather(*(self._allowed(work, server, draft) for server in draft.tools))
        tools = [tool for some in found for tool in some]
        offered = {(tool.source, tool.name) for tool in tools}
        missing = [name for server, names in draft.tools.items() for name in names if (server, name) not in offered]
        down = f"These tools cannot be reached at the moment: {', '.join(missing)}." if missing else ""
        return Offer(tools=[_named_apart(tool, draft) for tool in tools], facts={"tools down": down})

    async def _allowed(self, work: Work, server: str, draft: Draft) -> list[Tool]:
        try:
            connection = await self._connections.get(server, work.snapshot.body.owner)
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


def _is_for_models(meta: Any) -> bool:
    """A server may keep a tool for its own MCP App."""
    match meta:
        case {"ui": {"visibility": list(visibility)}}:
            return "model" in visibility
    return True


def _named_apart(tool: Tool, draft: Draft) -> Tool:
    """Name a tool that two servers share by the draft, so that the name holds whichever of them is down."""
    first = next(server for server, names in draft.tools.items() if tool.name in names)
    return tool if first == tool.source else replace(tool, alias=f"{tool.source}_{tool.name}")
