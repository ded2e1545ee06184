"""One client of the MCP SDK, from connecting to closing."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx2
import mcp
import mcp_types as types
from mcp.client import advertise
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from engine.base.mcp_command import Command
from engine.base.redaction import redact
from engine.base.tasks import Tasks
from engine.guard import Guard
from engine.store import Spools
from engine.tools import credentials
from engine.tools.mcp.error_output import ErrorOutput
from engine.tools.mcp.sizes import bound
from engine.tools.mcp.stdio import stdio
from engine.tools.mcp_servers import McpServer

CONNECT_SECONDS = 30
PROBE_SECONDS = 5
TRUSTED_SECONDS = 0.5
"""After a longer silence the server is probed before a call, so that its restart costs no unknown outcome."""

_WITHOUT_PING = "2026-07-28"
_APPS = ("io.modelcontextprotocol/ui", {"mimeTypes": ["text/html;profile=mcp-app"]})


class NotConnected(Exception):
    """Connecting failed, so nothing else was sent."""

    def __init__(self, fault: str, last_words: str = "") -> None:
        super().__init__(fault)
        self.last_words = last_words
        """The end of a command's error output. It is not for the log."""


@dataclass(frozen=True)
class Manner:
    """How a client approaches its server. The defaults are an agent's."""

    trusted: bool = True
    """Whether an owner or editor chose the URL."""
    auth: httpx2.Auth | None = None
    shows_apps: bool = False


class Link:
    def __init__(self, target: Command | McpServer, guard: Guard, spools: Spools, tasks: Tasks, manner: Manner) -> None:
        self._spools = spools
        self.retired = False
        self._client: mcp.Client | None = None
        self._fault = "the server is shutting down"
        self._last_words = ""
        self._settled = asyncio.Event()
        self._unused = asyncio.Event()
        self._users = 0
        self._trusted_until = 0.0
        tasks.start(self._own(target, guard, manner))

    @asynccontextmanager
    async def use(self) -> AsyncIterator[mcp.Client]:
        self._users += 1
        try:
            await self._settled.wait()
            if not self._client:
                raise NotConnected(self._fault, self._last_words)
            yield self._client
            self._trust()
        except BaseException:
            self._trusted_until = 0
            raise
        finally:
            self._users -= 1
            if self.retired:
                self.retire()

    async def check(self) -> None:
        """Retire the link unless its server still answers on it."""
        if self.retired or not self._client or time.monotonic() < self._trusted_until:
            return
        try:
            async with self.use() as client, asyncio.timeout(PROBE_SECONDS):
                await _probe(client)
        except Exception as error:
            only_busy = isinstance(error, TimeoutError) and self._users
            if not only_busy:
                self.retire()

    def retire(self) -> None:
        """Close once the calls in flight have ended."""
        self.retired = True
        if not self._users:
            self._unused.set()

    def _trust(self) -> None:
        self._trusted_until = time.monotonic() + TRUSTED_SECONDS

    async def _own(self, target: Command | McpServer, guard: Guard, manner: Manner) -> None:
        """The SDK wants one task to enter and leave a client, and cancels that task when the transport fails."""
        output = ErrorOutput()
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as deadline, AsyncExitStack() as stack:
                transport = await _transport(target, guard, self._spools, manner, output, stack)
                extensions = [advertise(*_APPS)] if manner.shows_apps else None
                client = mcp.Client(transport, cache=None, validate_tool_results=False, extensions=extensions)
                self._client = await stack.enter_async_context(client)
                deadline.reschedule(None)
                self._trust()
                self._settled.set()
                await self._unused.wait()
        except Exception as error:
            self._fault = describe(error)
            if not self._client:  # The server has had no call yet, so it cannot have written a customer's words.
                self._last_words = output.last_words()
        finally:
            self.retired, self._client = True, None
            self._settled.set()


async def _transport(
    target: Command | McpServer,
    guard: Guard,
    spools: Spools,
    manner: Manner,
    output: ErrorOutput,
    stack: AsyncExitStack,
) -> Any:
    if isinstance(target, Command):
        return stdio(target, stack.enter_context(output.pipe(target)))
    timeout = httpx2.Timeout(10, read=None)  # The turn sets each call's limit.
    headers = credentials.values(target.headers)
    http = guard.client2(trusted=manner.trusted, auth=manner.auth, headers=headers, timeout=timeout)
    http.event_hooks["response"].append(partial(bound, spools))
    await stack.enter_async_context(http)
    return streamable_http_client(
        target.url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
    )


async def _probe(client: mcp.Client) -> None:
    try:
        if client.protocol_version >= _WITHOUT_PING:
            await client.session.send_discover(client.protocol_version)
        else:
            await client.session.send_ping()
    except MCPError as error:
        if type(error) is not MCPError or error.code != types.METHOD_NOT_FOUND:  # That is an answer too.
            raise


def describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return redact(str(error.__cause__ or error))[:300] or type(error).__name__
