"""The limit on one message of an MCP server. It is checked on the bytes, since parsing them is what costs."""

import asyncio
import codecs
import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import AsyncExitStack, aclosing, suppress

import httpx2
import msgspec

from engine.base.byte_queue import SMALL
from engine.base.json_values import ValueCount
from engine.errors import Unavailable
from engine.store import Spool, Spools
from engine.tools.toolbox import LARGEST_RESULT

MOST_VALUES = 50_000
MOST_VALUES_LISTED = 200_000
"""In one page of the list of tools, of which an ordinary one has about 100."""
LARGEST_WITH_EMOJI = 3_000_000
"""The most bytes of a message with an emoji, apart from base64. An emoji makes a text four times as large."""
LIMITS = f"{LARGEST_RESULT:,} bytes ({LARGEST_WITH_EMOJI:,} of text with emoji) or {MOST_VALUES:,} JSON values"
OVER_THE_LIMIT = f"its answer has over {LIMITS} ({MOST_VALUES_LISTED:,} in a list of tools)"
LISTING = "tools/list"

_COPIES, _BYTES_A_VALUE = 4, 400
"""What parsing takes in memory."""
_OWNER = "mcp"
_PIECE = 16 * 1024
_BEYOND_ASCII = re.compile(r'[^\0-\x7f][^\0-\x1f"\\]*')
_EMOJI = re.compile(rb"\\u[dD][89abAB]")
_BASE64 = re.compile(rb"[A-Za-z0-9+/\\]*")


class Escaper:
    """Rewrites a stream of JSON in ASCII, so that an emoji widens only its own string, and not the whole message."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8-sig")(errors="replace").decode

    def escaped(self, data: bytes) -> bytes:
        text = self._decode(data)
        return (text if text.isascii() else _BEYOND_ASCII.sub(lambda run: json.dumps(run[0])[1:-1], text)).encode()


class MessageSize:
    """The size of one message so far."""

    def __init__(self, *, is_listing: bool) -> None:
        self.is_listing = is_listing
        self._bytes = self._text_bytes = 0
        self._has_emoji = False
        self._count = ValueCount()

    def add(self, data: bytes) -> None:
        """Count more of the message. The data must have passed an `Escaper`."""
        self._bytes += len(data)
        self._text_bytes += 0 if _BASE64.fullmatch(data) else len(data)
        self._has_emoji |= bool(_EMOJI.search(data))
        if not self.is_over:
            self._count.feed(data)

    def end_line(self) -> None:
        """Count a line's end inside a server-sent event. A line costs as much as a value, and no string outlasts it."""
        self._count = ValueCount(self._count.values + 1)

    @property
    def is_over(self) -> bool:
        is_wide = self._has_emoji and self._text_bytes > LARGEST_WITH_EMOJI
        most_values = MOST_VALUES_LISTED if self.is_listing else MOST_VALUES
        return is_wide or self._bytes > LARGEST_RESULT or self._count.values > most_values

    @property
    def in_memory(self) -> int:
        """About how many bytes it takes while it is parsed. A small one counts as none."""
        return self._bytes * _COPIES + self._count.values * _BYTES_A_VALUE if self._bytes > SMALL else 0


async def bound(spools: Spools, response: httpx2.Response) -> None:
    """A client's hook for responses. It unpacks the body itself, so that the limit holds for a compressed one."""
    packed = httpx2.Response(
        response.status_code, headers=response.headers, stream=response.stream, request=response.request
    )
    response.stream = _BoundedBody(packed, spools)
    response.headers.pop("content-encoding", None)


class _Request(msgspec.Struct):
    method: str = ""


def _is_listing(request: httpx2.Request) -> bool:
    with suppress(msgspec.DecodeError, httpx2.RequestNotRead):
        return msgspec.json.decode(request.content, type=_Request).method == LISTING
    return False


class _BoundedBody(httpx2.AsyncByteStream):
    """Each message waits in a spool until it is whole and memory has room, so a slow server holds up no other."""

    def __init__(self, packed: httpx2.Response, spools: Spools) -> None:
        self._packed = packed
        self._spools = spools
        self._has_events = packed.headers.get("content-type", "").lower().startswith("text/event-stream")
        self._size = MessageSize(is_listing=_is_listing(packed.request))
        self._spool = Spool(spools, _OWNER)
        self._escaper = Escaper()
        self._last_byte = b""
        self._turn = AsyncExitStack()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async with aclosing(self._whole_messages()) as messages:
                async for _ in messages:
                    await self._turn.enter_async_context(self._spools.in_memory(self._size.in_memory, _OWNER))
                    for start in range(0, self._spool.size, 4 * SMALL):
                        yield await self._spool.read(start, 4 * SMALL)
                    await self._next_message()
        except Unavailable as error:
            raise httpx2.SSEError(error.message) from None

    async def aclose(self) -> None:
        await self._next_message()
        await self._packed.aclose()

    async def _next_message(self) -> None:
        self._spool.close()
        self._spool, self._size = Spool(self._spools, _OWNER), MessageSize(is_listing=self._size.is_listing)
        await self._turn.aclose()

    async def _whole_messages(self) -> AsyncGenerator[None]:
        """Pauses whenever the spool holds one."""
        async with aclosing(self._packed.aiter_bytes()) as chunks:
            async for chunk in chunks:
                for start in range(0, len(chunk), _PIECE):
                    for part, is_end in self._counted(self._escaper.escaped(chunk[start : start + _PIECE])):
                        if self._size.is_over and self._packed.is_success:
                            raise httpx2.SSEError(OVER_THE_LIMIT)  # After any other the SDK would ask for it again.
                        if self._size.is_over:
                            return  # The status says enough.
                        await self._spool.write(part)
                        if is_end:
                            yield
                    if len(chunk) - start >= _PIECE:
                        await asyncio.sleep(0)  # What has been received already would give other tasks no turn.
        yield

    def _counted(self, piece: bytes) -> Iterator[tuple[bytes, bool]]:
        """Its parts, each with whether it ends a message."""
        if not self._has_events:
            self._size.add(piece)
            yield piece, False
            return
        for line in piece.splitlines(keepends=True):
            before, self._last_byte = self._last_byte, line[-1:]
            # An empty line ends the event. So may the second byte of one, if the stream was cut between them.
            is_empty = line[:1] in b"\r\n" and before in b"\r\n"
            if is_empty and (before + line != b"\r\n" or not self._spool.size):
                yield line, True
                continue
            self._size.add(line)
            if self._last_byte in b"\r\n":
                self._size.end_line()
            yield line, False
