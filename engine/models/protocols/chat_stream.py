"""Parses a chat completions stream, allowing for the ways in which providers depart from OpenAI's."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import msgspec
from msgspec import Struct

from engine.base.text import storable
from engine.messages import Call
from engine.models import faults
from engine.models.answers import Answer, ModelError, Tokens
from engine.models.profiles import Profile
from engine.models.protocols.stream import CacheDetails, Stream, is_object


class _Function(Struct, gc=False):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _CallDelta(Struct, gc=False):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: Any = None


class _Delta(Struct, gc=False):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_CallDelta] | None = None
    reasoning: Any = None
    reasoning_content: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    extra_content: Any = None


class _Choice(Struct, gc=False):
    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None


class _Usage(Struct, gc=False):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: CacheDetails | None = None
    prompt_cache_hit_tokens: int | None = None
    """DeepSeek's name for the cached tokens."""

    def as_tokens(self) -> Tokens:
        prompt, cache = self.prompt_tokens or 0, self.prompt_tokens_details or CacheDetails()
        # Gemini counts its reasoning in the total only.
        completion = max(self.completion_tokens or 0, (self.total_tokens or 0) - prompt)
        read = cache.cached_tokens or self.prompt_cache_hit_tokens or 0
        return Tokens(prompt, completion, read, cache.cache_write_tokens or 0)


class _Chunk(Struct, gc=False):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


_BROKEN_OFF = {"error", "insufficient_system_resource", "network_error", "abort"}
"""The finish reasons of OpenRouter, DeepSeek, Z.AI and vLLM for an answer that failed."""

_FRAGMENTED = {"reasoning.text": "text", "reasoning.summary": "summary"}

_decode = msgspec.json.Decoder(_Chunk).decode


@dataclass
class _Collected:
    index: int | None = None
    id: str | None = None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Any = None

    def goes_on_as(self, name: str) -> bool:
        """Without ids, another name or a name after whole arguments is the next call."""
        return not self.name or (name == self.name and not is_object("".join(self.arguments)))


class ChatParser(Stream):
    def __init__(self, profile: Profile, answer: Answer, thinking: bool = False) -> None:
        super().__init__(profile, answer, thinking)
        self._calls: list[_Collected] = []
        self._thoughts: list[str] = []
        self._details: list[dict[str, Any]] = []

    def _event(self, data: bytes) -> None:
        chunk: _Chunk | None
        try:
            chunk = _decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            if not (chunk := self._leniently(_decode, data)):
                return
        if chunk.error:
            raise faults.in_stream(json.dumps(chunk.error))
        if chunk.usage:
            self._answer.usage = chunk.usage.as_tokens()
        if chunk.choices:
            choice = chunk.choices[0]
            if delta := choice.delta or choice.message:
                self._delta(delta)
            if choice.finish_reason in _BROKEN_OFF:
                raise ModelError("passing", "The model's stream ended with an error.")
            self.finish_reason = choice.finish_reason or self.finish_reason

    def _delta(self, delta: _Delta) -> None:
        if content := delta.content or delta.refusal:
            if not isinstance(content, str):
                content = "".join(str(part.get("text", "")) for part in content if part.get("type") == "text")
            self._text.append(content)
        elif delta.reasoning or delta.reasoning_content or delta.reasoning_details:
            self.progressed_at = monotonic()
        if delta.reasoning_content is not None:  # A provider that sends it empty wants it back empty.
            self._thoughts.append(delta.reasoning_content)
        if delta.reasoning_details:
            for detail in delta.reasoning_details:
                self._detail(detail)
        if delta.tool_calls:
            for piece in delta.tool_calls:
                self._call_piece(piece)
        if delta.extra_content:
            self._call_piece(_CallDelta(extra_content=delta.extra_content))

    def _detail(self, detail: dict[str, Any]) -> None:
        """A block of reasoning comes in fragments, and its signature holds only for the whole."""
        last = self._details[-1] if self._details else {}
        name = _FRAGMENTED.get(str(detail.get("type")))
        if name and all(last.get(key) == detail.get(key) for key in ("type", "index")) and not last.get("signature"):
            text = f"{last.get(name) or ''}{detail.get(name) or ''}"
            last |= {key: value for key, value in detail.items() if value} | {name: text}
        else:
            self._details.append(detail)

    def _call_piece(self, piece: _CallDelta) -> None:
        """A new id starts a new call, even at a used index. Otherwise go by index, then by the latest call."""
        function = piece.function or _Function()
        candidates = [call for call in self._calls if piece.index in (None, call.index) or call.index is None]
        if piece.id:
            candidates = [call for call in candidates if call.id == piece.id or not (call.id or call.name)]
        elif function.name:
            candidates = [call for call in candidates[-1:] if call.goes_on_as(function.name)]
        elif not candidates:
            candidates = self._calls
        if not candidates:
            self._calls.append(_Collected())
        call = (candidates or self._calls)[-1]
        call.index = piece.index if call.index is None else call.index
        call.id = call.id or piece.id
        call.name = call.name or function.name or ""
        call.extra = call.extra or piece.extra_content
        if function.name or function.arguments:
            self.progressed_at = monotonic()
        if arguments := function.arguments:
            call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))

    def _raw_calls(self) -> Iterator[Call]:
        for call in self._calls:
            if call.name or call.arguments:  # Otherwise it holds a signature for the text.
                yield Call(call.id or "", call.name, "".join(call.arguments), extra=call.extra)

    def _reasoning(self) -> dict[str, Any]:
        reasoning: dict[str, Any] = {"reasoning_details": self._details} if self._details else {}
        if self._thoughts:
            reasoning["reasoning_content"] = storable("".join(self._thoughts))
        return reasoning
