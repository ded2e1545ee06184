"""aiohttp's connector, less a cost that it has for each chunk of a stream."""

from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler


class _Handler(ResponseHandler):
    def resume_reading(self, resume_parser: bool = True) -> None:
        """aiohttp calls this for each chunk that is read, and then runs its parser, even if nothing was paused."""
        if self._reading_paused:
            super().resume_reading(resume_parser)


class Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        handler: type[ResponseHandler] = _Handler
        self._factory = partial(handler, loop=self._loop)
