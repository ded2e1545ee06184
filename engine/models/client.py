"""One request to a model, in the protocol of its profile."""

import asyncio
from collections import Counter

import aiohttp
import msgspec
from msgspec.structs import replace

from engine.guard import Guard
from engine.messages import Entry
from engine.models import http_request, traits
from engine.models.answers import Answer, ModelError, Prompt
from engine.models.bodies import Bodies
from engine.models.pacer import Pacer
from engine.models.profiles import Profile
from engine.models.protocols import PROTOCOLS, think_filter
from engine.models.protocols.stream import Stream
from engine.models.traits import Traits
from engine.models.watchdog import watching
from engine.store import Store

ANSWERS_TO_UNLEARN = 20
"""So many answers in a row must come without thinking, since some models think only now and then."""


class Client:
    def __init__(self, store: Store, guard: Guard, bodies: Bodies) -> None:
        self._store = store
        self._guard = guard
        self._bodies = bodies
        self._pacer = Pacer()
        self._without_thinking = Counter[str]()

    async def ask(self, profile: Profile, prompt: Prompt, answer: Answer, trusted: bool) -> Entry:
        known = await traits.of(self._store, profile)
        try:
            return await self._request(profile, prompt, answer, trusted, known)
        except ModelError as error:
            if error.kind != "roles" or known.alternating:
                raise
        step = await self._request(profile, prompt, answer, trusted, replace(known, alternating=True))
        await traits.learn(self._store, profile, alternating=True)
        return step

    async def _request(self, profile: Profile, prompt: Prompt, answer: Answer, trusted: bool, known: Traits) -> Entry:
        route, request_body, parser, headers = PROTOCOLS[profile.protocol]
        json = msgspec.json.encode(request_body(profile, prompt, known.alternating))
        async with self._bodies.filled(json, prompt.entries) as body:  # This wait does not count as silence.
            stream = parser(profile, answer, bool(known.opens_with_thinking))
            self._pacer.streams += 1
            try:
                async with (
                    watching(stream, profile.timeout_seconds),
                    http_request.stream(self._guard, profile, route, body, headers, trusted=trusted) as response,
                ):
                    answer.accepted = True
                    unknown_model = profile.model if known.opens_with_thinking is None else None
                    # In a task of its own, each read resumes one coroutine, and not all that wait for the step.
                    await asyncio.create_task(self._read(response, stream, unknown_model))
                step = stream.close()
            except ModelError:
                answer.accepted = stream.has_output  # Or an outage behind HTTP 200 would use up the budgets.
                raise
            finally:
                self._pacer.streams -= 1
        if stream.think_filter.opener_was_missing:
            self._without_thinking.pop(profile.provider, None)
            await traits.learn(self._store, profile, opens_with_thinking=True)
        elif stream.think_filter.wary and stream.flowing and not stream.cut_by:
            self._without_thinking[profile.provider] += 1
            if not known.opens_with_thinking or self._without_thinking[profile.provider] >= ANSWERS_TO_UNLEARN:
                del self._without_thinking[profile.provider]
                await traits.learn(self._store, profile, opens_with_thinking=False)
        return step

    async def _read(self, response: aiohttp.ClientResponse, parser: Stream, unknown_model: str | None) -> None:
        reads = 0
        try:
            while data := await response.content.readany():
                reads += 1
                if unknown_model and not parser.has_output and think_filter.may_open_with_thinking(unknown_model, data):
                    parser.think_filter.beware()
                parser.feed(data)
                if parser.done:
                    if not response.content.is_eof():  # Only a connection that was read to its end is reused.
                        async with asyncio.timeout(0.2):
                            await response.content.wait_eof()
                    break
                if parser.has_output and response.connection:
                    self._pacer.pause(response.connection.transport, reads)
        except (aiohttp.ClientError, TimeoutError):
            if not (parser.finish_reason or parser.done):  # After that, only the usage is lost.
                raise
