"""The client for OpenAI-compatible chat completions."""

import asyncio

import aiohttp
import msgspec

from engine.errors import Invalid
from engine.guard import Guard
from engine.history import Entry
from engine.models import faults
from engine.models.answers import Answer, ModelError, Prompt
from engine.models.chat_request import api_url, request_body
from engine.models.chat_stream import StreamParser
from engine.models.pacing import Pacer
from engine.profiles import Profile

CONNECT_SECONDS = 10
_ERROR_BYTES = 16_384


class ChatCompletions:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._pacer = Pacer()
        self._strict: set[tuple[str, str]] = set()
        """The models that have refused our order of roles, and get the strictest one."""
        self._opens_with_thinking: dict[tuple[str, str], bool] = {}
        """Whether a model's last text began with thinking that had no opening tag."""

    async def ask(self, profile: Profile, key: str | None, prompt: Prompt, answer: Answer) -> Entry:
        model = (profile.base_url, profile.model)
        strict = model in self._strict
        try:
            return await self._request(profile, key, prompt, answer, strict)
        except ModelError as error:
            if error.kind != "roles" or strict:
                raise
        self._strict.add(model)
        return await self._request(profile, key, prompt, answer, strict=True)

    async def _request(self, profile: Profile, key: str | None, prompt: Prompt, answer: Answer, strict: bool) -> Entry:
        url = api_url(profile, "chat/completions")
        headers = {
            "Content-Type": "application/json",
            "Accept": "text/event-stream",
            "User-Agent": "Stellwerk",
        }
        if key:
            headers["Authorization"] = f"Bearer {key}"
        body = msgspec.json.encode(request_body(profile, prompt, strict))
        timeout = aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=profile.timeout_seconds)
        self._pacer.streams += 1
        try:
            post = self._guard.session(url).post(
                url, data=body, headers=headers, timeout=timeout, allow_redirects=False
            )
            async with post as response:
                if response.status != 200:
                    raise faults.classify(response.status, await _error_text(response), response.headers)
                answer.accepted = True
                return await self._read(response, profile, answer)
        except Invalid as error:
            raise ModelError("final", error.message) from None
        except aiohttp.SocketTimeoutError:
            raise ModelError("passing", f"The model was silent for {profile.timeout_seconds:g} seconds.") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ModelError("passing", f"The connection failed: {str(error) or type(error).__name__}") from None
        finally:
            self._pacer.streams -= 1

    async def _read(self, response: aiohttp.ClientResponse, profile: Profile, answer: Answer) -> Entry:
        model = (profile.base_url, profile.model)
        parser = StreamParser(profile, answer, self._opens_with_thinking.get(model, False))
        try:
            while data := await response.content.readany():
                parser.feed(data)
                if parser.done:
                    if not response.content.is_eof():  # Only a connection that was read to its end is reused.
                        await asyncio.wait_for(response.content.wait_eof(), 0.2)
                    break
                if parser.flowing and response.connection:
                    self._pacer.pause(response.connection.transport)
        except (aiohttp.ClientError, TimeoutError):
            if not (parser.finish_reason or parser.done):  # After that, only the usage is lost.
                raise
        if parser.flowing and parser.finish_reason != "length":
            self._opens_with_thinking[model] = parser.think_filter.opener_was_missing
        return parser.close()


async def _error_text(response: aiohttp.ClientResponse) -> str:
    try:
        body = await response.content.readexactly(_ERROR_BYTES)
    except asyncio.IncompleteReadError as shorter:
        body = shorter.partial
    return body.decode(errors="replace")
