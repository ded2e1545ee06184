"""A profile's test: does the model answer, does it take the agents' tools, and how does it behave?"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from engine.base.redaction import redact
from engine.base.text import tokens
from engine.messages import Entry
from engine.models import traits, windows
from engine.models.answers import Answer, ModelError, Prompt
from engine.models.gateway import Models
from engine.models.profiles import Profile
from engine.store import Store

Tools = list[dict[str, Any]]

FILLER_TOKENS = 5_000
"""The size of the prompt that tests the window. It is over Ollama's default window, and costs little."""
FILLER_SECONDS = 20
"""A server that reads more slowly is measured when a turn first looks cut."""
MOST_NAMED = 5

_SYSTEM = "This is a test of the connection. Call no tool."
_QUESTION = Entry("user", "Answer with the one word: ready")
_SIMPLEST = {
    "name": "echo",
    "description": "Repeats a text.",
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}},
}


class Trial(Struct):
    ok: bool
    detail: str
    """The model's answer, or why there was none."""
    seconds: float
    tools: int = 0
    """How many of the agents' tools were sent."""
    refused_tools: list[str] = []
    """Up to five that the provider does not take."""
    warning: str | None = None
    """It answers, but something should be put right."""


class Tester:
    def __init__(self, models: Models, store: Store, profile: Profile, *, trusted: bool) -> None:
        self._models = models
        self._store = store
        self._profile = profile
        self._trusted = trusted
        self._counts = False
        """Whether the server's count of prompt tokens can be believed."""

    async def run(self, tools_by_agent: Mapping[str, Tools]) -> Trial:
        """Each agent's tools go in a request of their own, as in a turn. None of them runs."""
        sent = len({tool["name"] for tools in tools_by_agent.values() for tool in tools})
        for agent, tools in (tools_by_agent or {"": []}).items():
            began = time.monotonic()
            try:
                step = await self._ask(tools, Entry("user", "Hello."))
            except ModelError as error:
                seconds = time.monotonic() - began
                detail, refused = await self._explain(error, agent, tools)
                return Trial(False, redact(detail), seconds, sent, refused)
        seconds = time.monotonic() - began
        if step.form:  # Only the two user messages in a row can have been the trouble.
            await traits.learn(self._store, self._profile, alternating=True)
        text = step.text or f"(It called {step.calls[0].name}.)"
        return Trial(True, redact(text)[:200], seconds, sent, warning=await self._window_warning())

    async def _ask(self, tools: Tools, *before: Entry) -> Entry:
        profile, answer = self._profile, Answer()
        prompt = Prompt(_SYSTEM, [*before, _QUESTION], tools, tokens(f"{_SYSTEM}{_QUESTION.text}{tools}"))
        step = await self._models.attempt(profile, prompt, answer, None, trusted=self._trusted)
        self._counts = bool(answer.usage and answer.usage.prompt >= len(f"{_SYSTEM} {_QUESTION.text}".split()))
        return step

    async def _window_warning(self) -> str | None:
        profile = self._profile
        window = (await traits.of(self._store, profile)).window
        if self._counts or window:
            count = self._models.counter(profile, None, trusted=self._trusted)
            size = max(FILLER_TOKENS, (window or 0) * 3 // 2)
            with suppress(TimeoutError):
                async with asyncio.timeout(None if window else FILLER_SECONDS):
                    window = await self._models.windows.measure(profile, size, count)
        return windows.describe(profile, window) if window else None

    async def _explain(self, error: ModelError, agent: str, tools: Tools) -> tuple[str, list[str]]:
        """Find the refused tools by leaving tools out, since a provider's message need not name them."""
        try:
            if not (tools and _is_refusal(error)) or await self._refusal([]):
                return str(error), []
            if await self._refusal([_SIMPLEST]):
                hint = "OpenAI needs `protocol: responses`, and vLLM `--enable-auto-tool-choice`."
                return f"The model takes no tools, and the agent {agent} has some. {hint} {error}", []
            refused = await self._refused_among(tools, MOST_NAMED)
        except ModelError:
            return str(error), []
        if not refused:
            return f"The provider takes each tool of the agent {agent}, but refused them together. {error}", []
        names = ", ".join(map(repr, refused))
        return f"The provider refuses the schema of {names}, among the tools of the agent {agent}. {error}", refused

    async def _refused_among(self, tools: Tools, most: int) -> list[str]:
        if not (most and tools and await self._refusal(tools)):
            return []
        if len(tools) == 1:
            return [tools[0]["name"]]
        first = await self._refused_among(tools[: len(tools) // 2], most)
        return first + await self._refused_among(tools[len(tools) // 2 :], most - len(first))

    async def _refusal(self, tools: Tools) -> bool:
        try:
            await self._ask(tools)
        except ModelError as error:
            if _is_refusal(error):
                return True
            raise
        return False


def _is_refusal(error: ModelError) -> bool:
    """llama.cpp answers a schema that it cannot use with 500."""
    return error.kind == "invalid" or str(error).startswith("HTTP 500")
