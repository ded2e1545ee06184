"""Limits on what a connection sends outside a body that is being read. uvicorn has none."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol  # noqa: TID251  # uvicorn is capped.

LARGEST_HEAD = 64 * 1024


class Connection(HttpToolsProtocol):
    _unfinished = 0
    """The bytes that have come since the last whole head or piece of a body. The parser holds them in memory."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_when_silent()

    def data_received(self, data: bytes) -> None:
        self._unfinished += len(data)
        super().data_received(data)
        if self._unfinished > LARGEST_HEAD and not self.transport.is_closing():
            self.send_400_response(f"The request's address and headers are over {LARGEST_HEAD:,} bytes.")
        elif not self.cycle or self.cycle.response_complete:  # Half a head, or the rest of a refused body.
            self._close_when_silent()

    def on_headers_complete(self) -> None:
        self._unfinished = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)

    def _close_when_silent(self) -> None:
        """uvicorn calls this timer off whenever data comes."""
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, self.timeout_keep_alive_handler)
