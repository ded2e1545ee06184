"""Parses a stream of OpenAI's Responses protocol."""

import json
from collections.abc import Iterator
from time import monotonic
from typing import Any

import msgspec
from msgspec import Struct

from engine.messages import Call
from engine.models import faults
from engine.models.answers import Answer, Tokens
from engine.models.profiles import Profile
from engine.models.protocols.stream import CacheDetails, Stream


class _Item(Struct, omit_defaults=True):
    type: str
    id: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    phase: str | None = None
    content: list[dict[str, Any]] | None = None
    summary: list[Any] | None = None
    encrypted_content: str | None = None


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    input_tokens_details: CacheDetails | None = None

    def as_tokens(self) -> Tokens:
        cache = self.input_tokens_details or CacheDetails()
        read, written = cache.cached_tokens or 0, cache.cache_write_tokens or 0
        return Tokens(self.input_tokens or 0, self.output_tokens or 0, read, written)


class _Response(Struct, gc=False):
    status: str | None = None
    output: list[_Item] | None = None
    usage: _Usage | None = None
    incomplete_details: dict[str, Any] | None = None
    error: Any = None


class _Event(_Response, gc=False):
    """An event of the stream or, from a server that does not stream, the response itself."""

    type: str = ""
    delta: Any = None
    item: _Item | None = None
    response: _Response | None = None


_ENDS = ("response.completed", "response.incomplete", "response.failed")

_decode = msgspec.json.Decoder(_Event).decode


class ResponsesParser(Stream):
    def __init__(self, profile: Profile, answer: Answer, thinking: bool = False) -> None:
        super().__init__(profile, answer, thinking)
        self._items: list[_Item] = []
        self._has_text = False
        self._gap = ""

    def _event(self, data: bytes) -> None:
        event: _Event | None
        try:
            event = _decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            if not (event := self._leniently(_decode, data)):
                return
        if event.type in ("response.output_text.delta", "response.refusal.delta"):
            self._write(event.delta)
        elif event.type == "response.output_item.done" and event.item:
            self._items.append(event.item)
            self._gap = "\n\n" if self._has_text else ""
            self.progressed_at = monotonic()
        elif event.delta:  # It is a piece of reasoning, or of a call's arguments.
            self.progressed_at = monotonic()
        elif event.type in _ENDS and event.response:
            self._end(event.response)
        elif event.type == "error":
            raise faults.in_stream(data.decode(errors="replace"))
        elif not event.type:
            self._end(event)

    def _write(self, text: Any) -> None:
        if text and isinstance(text, str):
            self._text.append(self._gap + text)
            self._has_text, self._gap = True, ""

    def _end(self, response: _Response) -> None:
        if response.usage:
            self._answer.usage = response.usage.as_tokens()
        if response.error or response.status == "failed":
            raise faults.in_stream(json.dumps(response.error))
        self._items = self._items or response.output or []
        if not self._has_text:
            messages = [item.content or () for item in self._items if item.type == "message"]
            texts = ("".join(str(part.get("text") or part.get("refusal") or "") for part in one) for one in messages)
            self._write("\n\n".join(texts))
        self.finish_reason, self.done = "stop", True
        if response.status == "incomplete":
            filtered = (response.incomplete_details or {}).get("reason") == "content_filter"
            self.finish_reason = "content_filter" if filtered else "length"

    def _raw_calls(self) -> Iterator[Call]:
        for item in self._items:
            if item.type == "function_call":
                arguments = item.arguments if isinstance(item.arguments, str) else json.dumps(item.arguments or {})
                yield Call(item.call_id or "", item.name or "", arguments)

    def _reasoning(self) -> dict[str, Any]:
        """The provider stores nothing, so an item with only an id would mean nothing to it."""
        thoughts = [it for it in self._items if it.type == "reasoning" and (it.encrypted_content or it.content)]
        phases = [item.phase for item in self._items if item.phase]
        kept: dict[str, Any] = {"phase": phases[-1]} if phases else {}
        if thoughts:
            kept["items"] = [{"summary": []} | msgspec.to_builtins(item) for item in thoughts]
        return kept
