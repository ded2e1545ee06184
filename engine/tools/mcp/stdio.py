"""An MCP server that runs as a child process. The SDK's own transport reads and parses a line of any length."""

import json
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, TextIO

import anyio
import mcp_types as types
from anyio.abc import ByteReceiveStream, ByteSendStream, ObjectReceiveStream, ObjectSendStream, Process
from mcp.client.stdio import get_default_environment
from mcp.os.posix.utilities import terminate_posix_process_tree  # noqa: TID251  # mcp is capped.
from mcp.shared.message import SessionMessage

from engine.base.mcp_command import Command
from engine.base.retries import wait_while
from engine.tools.mcp.sizes import LISTING, OVER_THE_LIMIT, Escaper, MessageSize

log = logging.getLogger(__name__)

EXIT_SECONDS = 2
"""How long the server has to end once its input is closed, and again after SIGTERM."""

_EDGE = 200
_ID = rb'"id"\s*:\s*(\d+|"[\w.:-]*")\s*'
_VERSION = rb'"jsonrpc"\s*:\s*"2\.0"\s*'
_OUTCOME = rb'"(?:result|error)"'
_ID_FIRST = re.compile(rb"\s*\{\s*(?:%b,\s*)?%b,\s*(?:%b,\s*)?%b" % (_VERSION, _ID, _VERSION, _OUTCOME))
_ID_LAST = re.compile(rb"(?s)\s*\{\s*(?:%b,\s*)?%b.*,\s*%b(?:,\s*%b)?\}\s*$" % (_VERSION, _OUTCOME, _ID, _VERSION))
_GONE = (anyio.ClosedResourceError, anyio.BrokenResourceError, OSError)


@asynccontextmanager
async def stdio(command: Command, errlog: TextIO) -> AsyncIterator[tuple[Any, Any]]:
    to_client, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
    to_send, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, received, to_send, from_client:
        env = get_default_environment() | command.env
        process = await anyio.open_process(
            [command.command, *command.args], env=env, cwd=command.cwd, stderr=errlog, start_new_session=True
        )
        assert process.stdin
        assert process.stdout
        listings: list[types.RequestId] = []
        async with anyio.create_task_group() as group:
            group.start_soon(_read, process.stdout, to_client, listings)
            group.start_soon(_write, from_client, process.stdin, to_client, listings)
            try:
                yield received, to_send
            finally:
                received.close()
                group.cancel_scope.cancel()
                with anyio.CancelScope(shield=True):
                    await _end(process)


async def _read(
    stdout: ByteReceiveStream, to_client: ObjectSendStream[SessionMessage | Exception], listings: list[types.RequestId]
) -> None:
    line, escaper = _Line(), Escaper()
    with suppress(*_GONE):
        async with to_client:
            async for chunk in stdout:
                *ends, rest = escaper.escaped(chunk).split(b"\n")
                for end in ends:
                    line.add(end)
                    if message := line.message(listings):
                        await to_client.send(SessionMessage(message))
                    line = _Line()
                line.add(rest)


async def _write(
    from_client: ObjectReceiveStream[SessionMessage],
    stdin: ByteSendStream,
    to_client: ObjectSendStream[Any],
    listings: list[types.RequestId],
) -> None:
    """`listings` gets the id of the latest request for the list of tools."""
    try:
        async for each in from_client:
            if isinstance(each.message, types.JSONRPCRequest) and each.message.method == LISTING:
                listings[:] = [each.message.id]
            await stdin.send(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
    except _GONE:
        await to_client.aclose()  # Or a request would wait for an answer that cannot come.


async def _end(process: Process) -> None:
    assert process.stdin
    with anyio.move_on_after(EXIT_SECONDS), suppress(*_GONE):
        await process.stdin.aclose()
    await wait_while(lambda: process.returncode is None, EXIT_SECONDS)
    if process.returncode is None:
        await terminate_posix_process_tree(process, EXIT_SECONDS)
    with anyio.move_on_after(EXIT_SECONDS), suppress(*_GONE):
        await process.aclose()


class _Line:
    """One line of output. Over the limit only its two ends are kept, one of which names the request that it answers."""

    def __init__(self) -> None:
        self._size = MessageSize(is_listing=True)  # Whether it is one is known only at its end.
        self._content = bytearray()

    def add(self, data: bytes) -> None:
        self._size.add(data)
        self._content += data
        if self._size.is_over:
            del self._content[_EDGE:-_EDGE]

    def message(self, listings: list[types.RequestId]) -> types.JSONRPCMessage | None:
        edges = self._content if len(self._content) <= 2 * _EDGE else self._content[:_EDGE] + self._content[-_EDGE:]
        found = _ID_FIRST.match(edges) or _ID_LAST.match(edges)
        if not self._size.is_over:
            self._size.is_listing = bool(found and found[1] in [json.dumps(each).encode() for each in listings])
        if not self._size.is_over:
            with suppress(ValueError):
                return types.jsonrpc_message_adapter.validate_json(self._content, by_name=False)
        elif found:
            error = types.ErrorData(code=types.INTERNAL_ERROR, message=OVER_THE_LIMIT)
            with suppress(ValueError):
                return types.JSONRPCError(jsonrpc="2.0", id=json.loads(found[1]), error=error)
        if self._content.strip():
            log.warning("An MCP server wrote a line that is no message or is too large, and it is left out")
        return None
