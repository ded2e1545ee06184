"""The connection to one MCP server: opened on first use, and again after it was lost."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

import httpx2
import mcp
import mcp_types as types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError, SessionNotFoundError

from engine.abilities.mcp.results import to_result
from engine.errors import Upstream
from engine.guard import Guard, never_sent
from engine.mcp_command import Command
from engine.mcp_servers import McpServer
from engine.redaction import redact
from engine.tasks import Tasks
from engine.tools import Result, Tool, unknown_outcome

CONNECT_SECONDS = 30
LIST_SECONDS = 300
"""How long a list of tools is taken as current."""
IDLE_SECONDS = 0.5
"""After such a pause the server is pinged before a call, so that a restart costs no unknown outcome."""

_MOST_PAGES = 100
_LARGEST_EVENT = 32_000_000
_REFUSED_UNRUN = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND, types.INVALID_REQUEST, types.PARSE_ERROR)


class _Link:
    """One client. A task of its own enters and leaves it, since a network error cancels that task."""

    def __init__(self) -> None:
        self.client: asyncio.Future[mcp.Client] = asyncio.get_running_loop().create_future()
        self.calls = 0
        self.used_at = time.monotonic()
        self.retired = False
        self.unused = asyncio.Event()

    def retire(self) -> None:
        """Take no more calls, and close once those in flight have ended."""
        self.retired = True
        if not self.calls:
            self.unused.set()


class Connection:
    def __init__(self, name: str, target: Command | McpServer, guard: Guard) -> None:
        self.name = name
        self.target = target
        self._guard = guard
        self._tasks = Tasks()
        self._link: _Link | None = None
        self._listed: dict[str, types.Tool] = {}
        self._listed_at = float("-inf")
        self._listing: asyncio.Task[Upstream | None] | None = None
        self._tools: dict[tuple[str, bool], Tool] = {}

    async def tools(self, *, fresh: bool = False) -> dict[str, types.Tool]:
        """The server's tools. A known list is renewed in the background, so that no turn waits for it."""
        needed = fresh or not self._listed
        if (needed or time.monotonic() - self._listed_at > LIST_SECONDS) and not self._listing:
            self._listing = self._tasks.start(self._list())
        if needed and self._listing and (error := await asyncio.shield(self._listing)):
            raise Upstream(error.code, error.message)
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
            if isinstance(error, Upstream | SessionNotFoundError) or never_sent(error):
                return Result("Not run. The tool's server cannot be reached at the moment.", error=True)
            if isinstance(error, MCPError) and error.code in _REFUSED_UNRUN:
                return Result(f"Not run. {error.message}", error=True)
            return unknown_outcome(f"the call failed ({_describe(error)})")

    @asynccontextmanager
    async def client(self) -> AsyncIterator[mcp.Client]:
        """A client that was alive a moment ago. An error in its use has the next caller connect anew."""
        link = await self._live_link()
        link.calls += 1
        try:
            yield link.client.result()
            link.used_at = time.monotonic()
        except Exception as error:
            link.retired |= not (type(error) is MCPError and error.code in _REFUSED_UNRUN)
            raise
        finally:
            link.calls -= 1
            if link.retired:
                link.retire()

    def retire(self) -> None:
        if self._link:
            self._link.retire()

    async def close(self) -> None:
        await self._tasks.cancel()

    async def _call(self, name: str, arguments: dict[str, Any]) -> Result:
        async with self.client() as client:
            return to_result(await client.call_tool(name, arguments))

    async def _list(self) -> Upstream | None:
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
            return self._unreachable(error)
        finally:
            self._listing = None
        self._listed, self._listed_at, self._tools = listed, time.monotonic(), {}
        return None

    async def _live_link(self) -> _Link:
        link = self._link
        if link and link.client.done() and not link.retired and time.monotonic() - link.used_at > IDLE_SECONDS:
            await self._ping(link)
        if not self._link or self._link.retired:
            self._listed_at = float("-inf") if self._link else self._listed_at  # It may have been updated.
            self._link = _Link()
            self._tasks.start(self._own(self._link))
        link = self._link
        await asyncio.shield(link.client)
        return link

    async def _ping(self, link: _Link) -> None:
        client = link.client.result()
        if client.protocol_version >= "2026-07-28" and isinstance(self.target, McpServer):
            return  # Such a server keeps no session that a restart could lose.
        try:
            async with asyncio.timeout(5):
                await (
                    client.list_tools()
                ) if client.protocol_version >= "2026-07-28" else await client.session.send_ping()
        except TimeoutError:
            link.retired |= not link.calls  # With calls in flight it may only be busy.
        except Exception as error:
            link.retired |= not (isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND)
        link.used_at = time.monotonic()
        if link.retired:
            link.retire()

    async def _own(self, link: _Link) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as deadline, AsyncExitStack() as stack:
                client = mcp.Client(await self._transport(stack), cache=None, validate_tool_results=False)
                await stack.enter_async_context(client)
                deadline.reschedule(None)
                link.used_at = time.monotonic()
                link.client.set_result(client)
                await link.unused.wait()
        except Exception as error:
            with suppress(asyncio.InvalidStateError):
                link.client.set_exception(self._unreachable(error))
                link.client.exception()  # Nobody may be waiting any more.
        finally:
            link.retired = True
            link.client.cancel()

    async def _transport(self, stack: AsyncExitStack) -> Any:
        if isinstance(self.target, Command):
            return mcp.StdioServerParameters(**self.target.model_dump())
        timeout = httpx2.Timeout(10, read=None)  # The turn sets each call's limit.
        http = await stack.enter_async_context(self._guard.client2(headers=self.target.headers, timeout=timeout))
        return streamable_http_client(
            self.target.url,
            http_client=http,
            max_sse_event_size=_LARGEST_EVENT,
            keep_open_on_network_error=True,
        )

    def _unreachable(self, error: Exception) -> Upstream:
        if isinstance(error, Upstream):
            return error
        return Upstream("mcp_unreachable", f"The MCP server {self.name!r} cannot be reached: {_describe(error)}")


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return redact(str(error.__cause__ or error))[:300] or type(error).__name__
