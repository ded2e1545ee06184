"""The connection to one MCP server: opened on first use, and again after it was lost."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import mcp
import mcp_types as types
from mcp.client.oauth import AuthorizationRequiredError
from mcp.shared.exceptions import MCPError, SessionNotFoundError

from engine.base.mcp_command import Command
from engine.base.tasks import Tasks
from engine.errors import Upstream
from engine.guard import Guard, never_sent
from engine.store import Spools
from engine.tools.access_tokens import AccessTokens
from engine.tools.mcp.bearer import Bearer, NotLetIn
from engine.tools.mcp.link import CONNECT_SECONDS, Link, Manner, NotConnected, describe
from engine.tools.mcp.results import to_result
from engine.tools.mcp.sizes import LIMITS, OVER_THE_LIMIT
from engine.tools.mcp_servers import McpServer
from engine.tools.toolbox import OVER_A_LIMIT, UNREACHABLE, Result, Tool, not_run, unknown_outcome

LIST_SECONDS = 300
"""How long a list of tools is taken as current."""
PATIENCE_SECONDS = 3
"""How long a turn waits for a server that has failed before."""

_MOST_PAGES = 100
_REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)
"""Not PARSE_ERROR or INVALID_REQUEST: the SDK also gives those for an answer that it cannot read."""


class Connection:
    def __init__(
        self, name: str, guard: Guard, tokens: AccessTokens, spools: Spools, tasks: Tasks, manner: Manner | None = None
    ) -> None:
        self.name = name
        self._manner = manner or Manner()
        self._guard = guard
        self._tokens = tokens
        self._spools = spools
        self._tasks = tasks
        self._target: Command | McpServer | None = None
        self._link: Link | None = None
        self._listed: dict[str, types.Tool] = {}
        self._current_until = 0.0
        self._listing: asyncio.Task[None] | None = None
        self._fault: str | None = None
        self._last_words = ""
        self._tools: dict[tuple[str, bool], Tool] = {}

    def point_at(self, target: Command | McpServer | None) -> None:
        """Calls in flight end on the old link. Later ones, of running turns too, use the new credentials."""
        if target != self._target:
            self._target, self._listed, self._fault = target, {}, None
            if self._link:
                self._link.retire()

    async def tools(self, *, fresh: bool = False) -> dict[str, types.Tool]:
        """The server's tools. A known list is renewed in the background, so that no turn waits for it."""
        needed = fresh or not self._listed
        if (needed or time.monotonic() > self._current_until) and not self._listing:
            self._listing = self._tasks.start(self._list())
        if needed and self._listing:
            await asyncio.wait([self._listing], timeout=PATIENCE_SECONDS if self._fault and not fresh else None)
            if self._fault:
                message = f"The MCP server {self.name!r} cannot be reached: {self._fault}"
                # Turns log this error, and never ask for `fresh`, so no output is logged.
                if fresh and self._last_words:
                    message += f". Its last output was: {self._last_words}"
                raise Upstream("mcp_unreachable", message)
        return self._listed

    def tool(self, name: str, *, safe: bool) -> Tool:
        if (name, safe) not in self._tools:
            listed = self._listed[name]
            schema = {"type": "object", "properties": {}, **listed.input_schema}
            run = partial(self.call, name)
            self._tools[name, safe] = Tool(name, listed.description or "", schema, run, safe, self.name)
        return self._tools[name, safe]

    async def call(self, name: str, arguments: dict[str, Any]) -> Result:
        """Sends the call a second time only if the server has said that it did not take the first."""
        try:
            try:
                return await self._call(name, arguments)
            except SessionNotFoundError:
                return await self._call(name, arguments)
        except Exception as error:
            if isinstance(error, AuthorizationRequiredError):
                return Result("Not run. The person must sign in to the tool's server again.", error=True)
            if isinstance(error, MCPError) and OVER_THE_LIMIT in f"{error.message} {error.__cause__}":
                return Result(OVER_A_LIMIT.format(limit=LIMITS), error=True)
            if _did_not_arrive(error):
                return not_run(UNREACHABLE)
            if isinstance(error, MCPError) and error.code in _REFUSALS:
                return Result(f"The tool's server refused the call: {error.message}", error=True)
            return unknown_outcome(f"the call failed ({describe(error)})")

    @asynccontextmanager
    async def client(self) -> AsyncIterator[mcp.Client]:
        """A client whose server answered a moment ago."""
        if self._link:
            await self._link.check()
        if not self._target:
            raise NotConnected("it has been deleted")
        if not self._link or self._link.retired:
            manner = self._manner
            if isinstance(self._target, McpServer) and self._target.client_credentials:
                manner = replace(manner, auth=Bearer(self._tokens, self._target.client_credentials))
            self._link = Link(self._target, self._guard, self._spools, self._tasks, manner)
            self._current_until = 0  # The server may have been updated.
        async with self._link.use() as client:
            yield client

    async def _call(self, name: str, arguments: dict[str, Any]) -> Result:
        async with self.client() as client:
            result = await client.call_tool(name, arguments)
        whole = result.model_dump(mode="json", by_alias=True, exclude_none=True) if self._manner.shows_apps else None
        return replace(to_result(result), data=whole)

    async def _list(self) -> None:
        listed: dict[str, types.Tool] = {}
        try:
            async with self.client() as client, asyncio.timeout(CONNECT_SECONDS):
                cursor = None
                for _ in range(_MOST_PAGES):
                    page = await client.list_tools(cursor=cursor)
                    listed |= {tool.name: tool for tool in page.tools}
                    if not (cursor := page.next_cursor):
                        break
        except Exception as error:
            self._fault = describe(error)
            self._last_words = error.last_words if isinstance(error, NotConnected) else ""
        else:
            self._listed, self._tools, self._fault = listed, {}, None
            self._current_until = time.monotonic() + LIST_SECONDS
        finally:
            self._listing = None


def _did_not_arrive(error: Exception) -> bool:
    if isinstance(error, NotConnected | SessionNotFoundError):
        return True
    # A refusal proves it only for the call's own request, not for the SDK's try to resume the answer.
    is_own = isinstance(error, MCPError) and error.message.startswith("HTTP request failed")
    return is_own and (never_sent(error) or isinstance(error.__cause__, NotLetIn))
