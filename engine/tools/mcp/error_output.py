"""What a server that runs as a command writes to its standard error."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from engine.base.mcp_command import Command
from engine.base.redaction import redact_all

_KEPT_BYTES = 65_536
_SHOWN_CHARACTERS = 500
_SHORTEST_SECRET = 6


class ErrorOutput:
    """The output may hold secrets and customers' words, so none of it is logged. Its end can explain a failed start."""

    def __init__(self) -> None:
        self._end = b""
        self._hidden: list[str] = []

    @contextmanager
    def pipe(self, command: Command) -> Iterator[TextIO]:
        """A pipe that is read all the time, or a talkative server would block."""
        self._hidden = [value for value in command.env.values() if len(value) >= _SHORTEST_SECRET]
        loop, (reading, writing) = asyncio.get_running_loop(), os.pipe()
        os.set_blocking(reading, False)
        loop.add_reader(reading, self._read, reading)
        with os.fdopen(writing, "w") as pipe:
            try:
                yield pipe
            finally:
                loop.remove_reader(reading)
                self._read(reading)
                os.close(reading)

    def last_words(self) -> str:
        text = self._end.decode(errors="replace")
        for value in sorted(self._hidden, key=len, reverse=True):
            text = text.replace(value, "[secret]")
        return " ".join(redact_all(text).split())[-_SHOWN_CHARACTERS:]

    def _read(self, descriptor: int) -> None:
        with suppress(BlockingIOError):
            self._end = (self._end + os.read(descriptor, _KEPT_BYTES))[-_KEPT_BYTES:]
