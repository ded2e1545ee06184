"""One request to a model, in the protocol of its profile."""

import asyncio
from collections.abc import Callable
from typing import Any

import aiohttp
import msgspec

from engine.guard import Guard
from engine.history import Entry
from engine.models import chat_request, posting, responses_request
from engine.models.answers import Answer, ModelError, Prompt
from engine.models.chat_stream import ChatParser
from engine.models.pacing import Pacer
from engine.models.responses_stream import ResponsesParser
from engine.models.stream import Stream
from engine.models.watchdog import watching
from engine.profiles import Profile

_PROTOCOLS: dict[str, tuple[str, Callable[[Profile, Prompt, bool], dict[str, Any]], type[Stream]]] = {
    "chat_completions": ("chat/completions", chat_request.request_body, ChatParser),
    "responses": ("responses", responses_request.request_body, ResponsesParser),
}


class Client:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._pacer = Pacer()
        self._strict: set[str] = set()
        """The models that have refused our order of roles, and get the strictest one."""
        self._opens_with_thinking: dict[str, bool] = {}
        """Whether a model's last text began with thinking that had no opening tag."""

    async def ask(self, profile: Profile, key: str | None, prompt: Prompt, answer: Answer, trusted: bool) -> Entry:
        alternating = profile.provider in self._strict
        try:
            return await self._request(profile, key, prompt, answer, trusted, alternating)
        except ModelError as error:
            if error.kind != "roles" or alternating:
                raise
        step = await self._request(profile, key, prompt, answer, trusted, True)
        self._strict.add(profile.provider)
        return step

    async def _request(
        self, profile: Profile, key: str | None, prompt: Prompt, answer: Answer, trusted: bool, alternating: bool
    ) -> Entry:
        route, request_body, parser = _PROTOCOLS[profile.protocol]
        body = msgspec.json.encode(request_body(profile, prompt, alternating))
        thinks = self._opens_with_thinking.get(profile.provider, False)
        stream = parser(profile, answer, thinks)
        self._pacer.streams += 1
        try:
            async with (
                watching(stream, profile.timeout_seconds),
                posting.stream(self._guard, profile, key, route, body, trusted=trusted) as response,
            ):
                answer.accepted = True
                await self._read(response, stream)
        finally:
            self._pacer.streams -= 1
        if stream.flowing and not stream.cut_by:
            self._opens_with_thinking[profile.provider] = stream.think_filter.opener_was_missing
        return stream.close()

    async def _read(self, response: aiohttp.ClientResponse, parser: Stream) -> None:
        reads = 0
        try:
            while data := await response.content.readany():
                reads += 1
                parser.feed(data)
                if parser.done:
                    if not response.content.is_eof():  # Only a connection that was read to its end is reused.
                        await asyncio.wait_for(response.content.wait_eof(), 0.2)
                    break
                if parser.flowing and response.connection:
                    self._pacer.pause(response.connection.transport, reads)
        except (aiohttp.ClientError, TimeoutError):
            if not (parser.finish_reason or parser.done):  # After that, only the usage is lost.
                raise
