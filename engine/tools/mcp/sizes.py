"""The limit on one message of an MCP server. It is checked on the bytes, since parsing them is what costs."""

import asyncio
import codecs
import json
import re
from collections.abc import AsyncIterator
from contextlib import aclosing

import httpx2

from engine.base.json_values import ValueCount
from engine.tools.toolbox import LARGEST_RESULT

MOST_VALUES = 50_000
LARGEST_WITH_EMOJI = 3_000_000
"""The most bytes of a message with an emoji, apart from base64. An emoji makes a text four times as large."""
LIMITS = f"{LARGEST_RESULT:,} bytes ({LARGEST_WITH_EMOJI:,} of text with emoji) or {MOST_VALUES:,} JSON values"
OVER_THE_LIMIT = f"its answer has over {LIMITS}"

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

    def __init__(self) -> None:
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
        return is_wide or self._bytes > LARGEST_RESULT or self._count.values > MOST_VALUES


async def bound(response: httpx2.Response) -> None:
    """A client's hook for responses. It unpacks the body itself, so that the limit holds for a compressed one."""
    packed = httpx2.Response(
        response.status_code, headers=response.headers, stream=response.stream, request=response.request
    )
    response.stream = _BoundedBody(packed)
    response.headers.pop("content-encoding", None)


class _BoundedBody(httpx2.AsyncByteStream):
    def __init__(self, packed: httpx2.Response) -> None:
        self._packed = packed
        self._has_events = packed.headers.get("content-type", "").lower().startswith("text/event-stream")
        self._size = MessageSize()
        self._escaper = Escaper()
        self._last_byte = b""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async with aclosing(self._packed.aiter_bytes()) as chunks:
            async for chunk in chunks:
                for start in range(0, len(chunk), _PIECE):
                    piece = self._escaper.escaped(chunk[start : start + _PIECE])
                    if self._fits(piece):
                        yield piece
                    elif self._packed.is_success:
                        raise httpx2.SSEError(OVER_THE_LIMIT)  # After any other error the SDK would ask for it again.
                    else:
                        return  # The status says enough.
                    if len(chunk) - start >= _PIECE:
                        await asyncio.sleep(0)  # What has been received already would give other tasks no turn.

    async def aclose(self) -> None:
        await self._packed.aclose()

    def _fits(self, piece: bytes) -> bool:
        if not self._has_events:
            self._size.add(piece)
            return not self._size.is_over
        for line in piece.splitlines(keepends=True):
            before, self._last_byte = self._last_byte, line[-1:]
            if line[:1] in b"\r\n" and before in b"\r\n" and before + line != b"\r\n":
                self._size = MessageSize()  # An empty line ends the event.
                continue
            self._size.add(line)
            if self._last_byte in b"\r\n":
                self._size.end_line()
            if self._size.is_over:
                return False
        return True
