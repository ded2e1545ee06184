"""Parses a stream of Anthropic's Messages API."""

import json
from collections.abc import Iterator
from time import monotonic
from typing import Any

import msgspec
from msgspec import Struct

from engine.base.text import storable
from engine.messages import Call
from engine.models import faults
from engine.models.answers import Answer, Tokens
from engine.models.profiles import Profile
from engine.models.protocols.stream import Stream


class _Block(Struct):
    type: str
    text: str = ""
    thinking: str = ""
    signature: str | None = None
    data: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    pieces: list[str] = []
    """The deltas of its text, its thinking or its arguments."""


class _Delta(Struct, gc=False):
    text: str = ""
    thinking: str = ""
    partial_json: str = ""
    signature: str = ""
    stop_reason: str | None = None


class _Message(Struct, gc=False):
    content: list[_Block] | None = None
    stop_reason: str | None = None
    usage: dict[str, Any] | None = None


class _Event(_Message, gc=False):
    """An event of the stream or, from a server that does not stream, the message itself."""

    type: str = ""
    index: int = 0
    delta: _Delta | None = None
    content_block: _Block | None = None
    message: _Message | None = None


_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_STATUS_OF_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "rate_limit_error": 429,
}

_decode = msgspec.json.Decoder(_Event).decode


class MessagesParser(Stream):
    def __init__(self, profile: Profile, answer: Answer, thinking: bool = False) -> None:
        super().__init__(profile, answer, thinking)
        self._blocks: dict[int, _Block] = {}
        self._counts = dict.fromkeys(_COUNTS, 0)
        self._has_text = False
        self._gap = ""

    def _event(self, data: bytes) -> None:
        event: _Event | None
        try:
            event = _decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            if not (event := self._leniently(_decode, data)):
                return
        if event.type == "content_block_delta" and event.delta and event.index in self._blocks:
            self._add(self._blocks[event.index], event.delta)
        elif event.type == "content_block_start" and event.content_block:
            self._start(event.index, event.content_block)
        elif event.type == "message_start" and event.message:
            self._count(event.message.usage)
        elif event.type == "message_delta" and event.delta:
            self._end(event.delta.stop_reason, event.usage)
        elif event.type == "message_stop":
            self.done = True
        elif event.type == "message":
            for index, block in enumerate(event.content or ()):
                self._start(index, block)
            self._end(event.stop_reason or "end_turn", event.usage)
        elif event.type == "error":
            text = data.decode(errors="replace")
            status = next((status for name, status in _STATUS_OF_ERROR.items() if f'"{name}"' in text), None)
            raise faults.classify(status, text) if status else faults.in_stream(text)

    def _start(self, index: int, block: _Block) -> None:
        self._blocks[index] = block
        if block.type != "text":
            self._gap = "\n\n" if self._has_text else ""
            self.progressed_at = monotonic()
        self._add(block, _Delta(block.text, block.thinking))

    def _add(self, block: _Block, delta: _Delta) -> None:
        if delta.text:
            self._text.append(self._gap + delta.text)
            self._has_text, self._gap = True, ""
        elif delta.thinking or delta.partial_json:
            self.progressed_at = monotonic()
        elif delta.signature:
            block.signature = (block.signature or "") + delta.signature
        block.pieces.append(delta.text or delta.thinking or delta.partial_json)

    def _end(self, reason: str | None, usage: dict[str, Any] | None) -> None:
        self.finish_reason = "content_filter" if reason == "refusal" else reason or self.finish_reason
        self._count(usage)

    def _count(self, usage: dict[str, Any] | None) -> None:
        """The counts are running totals, and `input_tokens` leaves out what the cache gave or took."""
        if usage:
            self._counts |= {name: usage[name] for name in _COUNTS if isinstance(usage.get(name), int)}
            fresh, completion, read, written = self._counts.values()
            self._answer.usage = Tokens(fresh + read + written, completion, read, written)

    def _raw_calls(self) -> Iterator[Call]:
        for block in self._blocks.values():
            if block.type == "tool_use":
                yield Call(block.id, block.name, "".join(block.pieces) or json.dumps(block.input or {}))

    def _reasoning(self) -> dict[str, Any]:
        """With signed thinking, all of the step's blocks. Thinking that was cut off has no signature."""
        kept: list[dict[str, Any]] = []
        for block in self._blocks.values():
            text = storable("".join(block.pieces))
            if block.type == "thinking" and block.signature:
                kept.append({"type": block.type, "thinking": text, "signature": block.signature})
            elif block.type == "redacted_thinking":
                kept.append({"type": block.type, "data": block.data})
            elif block.type == "text" and text.strip():
                kept.append({"type": block.type, "text": text})
            elif block.type == "tool_use":
                kept.append({"type": block.type})
        kinds = {each["type"] for each in kept}
        return {"blocks": kept} if kinds & {"text", "tool_use"} and kinds - {"text", "tool_use"} else {}
