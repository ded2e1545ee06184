"""One request to a model, in the protocol of its profile."""

import asyncio
from collections.abc import Callable
from typing import Any

import aiohttp
import msgspec

from engine.errors import Invalid
from engine.guard import Guard
from engine.history import Entry
from engine.models import chat_request, faults, responses_request
from engine.models.answers import Answer, Kind, ModelError, Prompt
from engine.models.chat_request import api_url
from engine.models.chat_stream import StreamParser
from engine.models.pacing import Pacer
from engine.models.responses_stream import ResponsesParser
from engine.models.stream import Stream
from engine.profiles import Profile

CONNECT_SECONDS = 10
_ERROR_BYTES = 16_384

_PROTOCOLS: dict[str, tuple[str, Callable[[Profile, Prompt, Kind | None], dict[str, Any]], type[Stream]]] = {
    "chat_completions": ("chat/completions", chat_request.request_body, StreamParser),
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
        refused: Kind | None = "roles" if profile.provider in self._strict else None
        try:
            return await self._request(profile, key, prompt, answer, trusted, refused)
        except ModelError as error:
            if error.kind not in ("roles", "reasoning") or refused:
                raise
            refused = error.kind
            if refused == "roles":
                self._strict.add(profile.provider)
        return await self._request(profile, key, prompt, answer, trusted, refused)

    async def _request(
        self, profile: Profile, key: str | None, prompt: Prompt, answer: Answer, trusted: bool, refused: Kind | None
    ) -> Entry:
        route, request_body, parser = _PROTOCOLS[profile.protocol]
        url = api_url(profile, route)
        headers = {
            "Content-Type": "application/json",
            "Accept": "text/event-stream",
            "User-Agent": "Stellwerk",
        }
        if key:
            headers["Authorization"] = f"Bearer {key}"
        body = msgspec.json.encode(request_body(profile, prompt, refused))
        timeout = aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=profile.timeout_seconds)
        thinks = self._opens_with_thinking.get(profile.provider, False)
        self._pacer.streams += 1
        try:
            post = self._guard.session(url, trusted=trusted).post(
                url, data=body, headers=headers, timeout=timeout, allow_redirects=False
            )
            async with post as response:
                if response.status != 200:
                    raise faults.classify(response.status, await _error_text(response), response.headers)
                answer.accepted = True
                return await self._read(response, profile, parser(profile, answer, thinks))
        except Invalid as error:
            raise ModelError("final", error.message) from None
        except aiohttp.SocketTimeoutError:
            raise ModelError("passing", f"The model was silent for {profile.timeout_seconds:g} seconds.") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ModelError("passing", f"The connection failed: {str(error) or type(error).__name__}") from None
        finally:
            self._pacer.streams -= 1

    async def _read(self, response: aiohttp.ClientResponse, profile: Profile, parser: Stream) -> Entry:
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
        if parser.flowing and parser.finish_reason != "length":
            self._opens_with_thinking[profile.provider] = parser.think_filter.opener_was_missing
        return parser.close()


async def _error_text(response: aiohttp.ClientResponse) -> str:
    try:
        body = await response.content.readexactly(_ERROR_BYTES)
    except asyncio.IncompleteReadError as shorter:
        body = shorter.partial
    return body.decode(errors="replace")
