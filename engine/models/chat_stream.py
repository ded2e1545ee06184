"""Parses a chat completions stream, allowing for the ways in which providers depart from OpenAI's."""

import json
import re
import secrets
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct

from engine.history import Call, Entry
from engine.models import faults
from engine.models.answers import Answer, ModelError
from engine.models.chat_request import provider
from engine.models.thinking import ThinkFilter
from engine.profiles import Profile
from engine.text import storable

LARGEST_STREAM = 64_000_000
"""In bytes. It ends a model that never stops."""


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


class _Chunk(Struct, gc=False):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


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
        return not self.name or (name == self.name and not _is_object("".join(self.arguments)))


class StreamParser:
    def __init__(self, profile: Profile, answer: Answer, thinking: bool = False) -> None:
        self._profile = profile
        self._answer = answer
        self.think_filter = ThinkFilter(answer, thinking or profile.opens_with_thinking)
        self._size = 0
        self._rest = bytearray()
        self._data: list[bytes] = []
        self._text: list[str] = []
        self._calls: list[_Collected] = []
        self._thoughts: list[str] = []
        self._details: list[dict[str, Any]] = []
        self._unframed: list[bytes] = []
        self.flowing = False
        """The first text has arrived."""
        self.finish_reason: str | None = None
        self.done = False

    def feed(self, data: bytes) -> None:
        self._size += len(data)
        if self._size > LARGEST_STREAM:
            raise ModelError("final", f"The model's answer passed {LARGEST_STREAM // 10**6} MB.")
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            self._lines((bytes(self._rest) + whole if self._rest else whole).split(b"\n"))
            self._rest.clear()
        self._rest += rest

    def close(self) -> Entry:
        with suppress(ModelError) if self.finish_reason else nullcontext():  # Then only the usage is cut off.
            self._lines([bytes(self._rest), b""])
        if self._unframed and not (self.flowing or self.finish_reason or self.done):
            self._data = self._unframed  # A server that does not stream sends one JSON document.
            self._lines([b""])
        if not (self.finish_reason or self.done):
            raise ModelError("passing", "The model's stream broke off.")
        self.think_filter.close(cut_off=self.finish_reason == "length")
        if self.finish_reason == "content_filter" and not self._answer.text:
            raise ModelError("rejected", "The provider's content filter withheld the answer.")
        step = Entry("assistant", self._answer.text, calls=self._finished_calls())
        if self.finish_reason == "length" and not (step.text or step.calls):
            raise ModelError("final", "The model reached its output limit before it wrote any text.")
        reasoning: dict[str, Any] = {"reasoning_details": self._details} if self._details else {}
        if self._thoughts:
            reasoning["reasoning_content"] = storable("".join(self._thoughts))
        step.reasoning = reasoning or None
        if step.reasoning or step.calls:
            step.provider = provider(self._profile)
        return step

    def _lines(self, lines: list[bytes]) -> None:
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif line and line != b"\r":
                if not line.startswith((b":", b"event:", b"id:", b"retry:")):
                    self._unframed.append(line)
            elif self._data:
                self._event(b"\n".join(self._data))
                self._data.clear()
        if self._text:
            self.think_filter.feed(storable("".join(self._text)))
            self._text.clear()
            self.flowing = True

    def _event(self, data: bytes) -> None:
        try:
            chunk = _decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            self.done |= data.strip() == b"[DONE]"
            if self.done or not data.strip():
                return
            chunk = _leniently(data)
        if chunk.error:
            code = chunk.error.get("code") if isinstance(chunk.error, dict) else None
            raise faults.classify(code if isinstance(code, int) else 502, json.dumps(chunk.error))
        if usage := chunk.usage:
            prompt = usage.prompt_tokens or 0  # Gemini counts its reasoning in the total only.
            self._answer.usage = prompt, max(usage.completion_tokens or 0, (usage.total_tokens or 0) - prompt)
        if chunk.choices:
            choice = chunk.choices[0]
            if delta := choice.delta or choice.message:
                self._delta(delta)
            if choice.finish_reason == "error":
                raise ModelError("passing", "The model's stream ended with an error.")
            self.finish_reason = choice.finish_reason or self.finish_reason

    def _delta(self, delta: _Delta) -> None:
        if content := delta.content or delta.refusal:
            if not isinstance(content, str):
                content = "".join(str(part.get("text", "")) for part in content if part.get("type") == "text")
            self._text.append(content)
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
        if arguments := function.arguments:
            call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))

    def _finished_calls(self) -> tuple[Call, ...]:
        calls: dict[str, Call] = {}
        for collected in self._calls:
            if not (collected.name or collected.arguments):  # A signature for the text, not for a call.
                continue
            call_id = storable(collected.id or "")
            if not call_id or call_id in calls or len(call_id) > 40:
                call_id = secrets.token_hex(5)[:9]
            name = re.sub(r"[^A-Za-z0-9_-]", "_", collected.name)[:64] or "unnamed"
            call = Call(call_id, name, storable("".join(collected.arguments)).strip() or "{}", extra=collected.extra)
            if self.finish_reason == "length":
                call.arguments, call.fault = "{}", "The call was cut off at the output limit."
            elif not _is_object(call.arguments):
                call.arguments, call.fault = "{}", f"The arguments are not a JSON object: {call.arguments[:200]}"
            calls[call_id] = call
        return tuple(calls.values())


def _is_object(text: str) -> bool:
    try:
        return isinstance(msgspec.json.decode(text), dict)
    except (msgspec.DecodeError, RecursionError, UnicodeEncodeError):
        return False


def _leniently(data: bytes) -> _Chunk:
    """Some servers cut a character in two between chunks, which the strict decoder refuses."""
    try:
        return _decode(storable(json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False)))
    except (ValueError, msgspec.DecodeError):
        raise faults.classify(502, f"unreadable answer: {data[:300].decode(errors='replace')}") from None
