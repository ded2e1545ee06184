"""What the streams of all protocols share: server-sent events in, one step out."""

import json
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from time import monotonic
from typing import Any, TypeVar

import msgspec

from engine.base.text import storable
from engine.messages import Call, CutBy, Entry, callable_name
from engine.models import faults
from engine.models.answers import Answer, ModelError
from engine.models.profiles import Profile
from engine.models.protocols.think_filter import ThinkFilter
from engine.net.whole_answers import LARGEST_ANSWER

T = TypeVar("T")

LARGEST_STREAM = 64_000_000
"""The most bytes in a stream. It ends a model that never stops."""

_CUT_BY: dict[CutBy, re.Pattern[str]] = {
    "length": re.compile("length|max_|context_window", re.IGNORECASE),
    "content_filter": re.compile("content_filter|sensitive|safety|recitation|prohibited|blocklist|spii", re.IGNORECASE),
}
"""The finish reasons that mean a cut. Mistral, Z.AI and Gemini have words of their own, which gateways pass on."""

_HALF_AT_AN_EDGE = re.compile('[\ud800-\udbff](?=")|(?<=")[\udc00-\udfff]')


class CacheDetails(msgspec.Struct, gc=False):
    """How both of OpenAI's protocols split the prompt's tokens."""

    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class Stream(ABC):
    def __init__(self, profile: Profile, answer: Answer, thinking: bool = False) -> None:
        self._profile = profile
        self._answer = answer
        self.think_filter = ThinkFilter(answer, thinking or profile.opens_with_thinking)
        self._size = 0
        self._size_at_event = 0
        self._rest = bytearray()
        self._data: list[bytes] = []
        self._text: list[str] = []
        self._unframed: list[bytes] = []
        self._first_half = ""
        self.flowing = False
        """The first text has arrived."""
        self._began = self.progressed_at = monotonic()
        """When text, reasoning or a part of a tool call last arrived."""
        self.finish_reason: str | None = None
        self.done = False

    @property
    def has_output(self) -> bool:
        return bool(self.finish_reason) or self.progressed_at > self._began

    @property
    def cut_by(self) -> CutBy | None:
        return next((cause for cause, words in _CUT_BY.items() if words.search(self.finish_reason or "")), None)

    def feed(self, data: bytes) -> None:
        self._size += len(data)
        if self._size > LARGEST_STREAM:
            raise ModelError("final", f"The model's answer passed {LARGEST_STREAM // 10**6} MB.")
        if self._size - self._size_at_event > LARGEST_ANSWER:
            raise ModelError("final", f"The model sent over {LARGEST_ANSWER // 10**6} MB in one piece.")
        if not (self._rest or self._data):
            data = self._plain_events(data)
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            self._lines((bytes(self._rest) + whole if self._rest else whole).split(b"\n"))
            self._rest.clear()
        self._rest += rest
        self._pass_text_on()

    def close(self) -> Entry:
        with suppress(ModelError) if self.finish_reason else nullcontext():  # Then only the usage is cut off.
            self._lines([bytes(self._rest), b""])
        self._pass_text_on()
        if self._unframed and not (self.flowing or self.finish_reason or self.done):
            self._data = self._unframed  # A server that does not stream sends one JSON document.
            self._lines([b""])
            self._pass_text_on()
        if not (self.finish_reason or self.done):
            raise ModelError("passing", "The model's stream broke off.")
        cut_by = self._answer.cut_by = self.cut_by
        self.think_filter.close(cut_off=bool(cut_by))
        if cut_by == "content_filter" and not self._answer.text:
            raise ModelError("rejected", "The provider's content filter withheld the answer.")
        calls = () if cut_by == "content_filter" else self._usable(self._raw_calls())
        step = Entry("assistant", self._answer.text, calls=calls)
        if cut_by and not (step.text or step.calls):
            raise ModelError("final", "The model reached its output limit before it wrote any text.")
        step.reasoning = self._reasoning() or None
        if step.reasoning or step.calls:
            step.provider = self._profile.provider
        return step

    @abstractmethod
    def _event(self, data: bytes) -> None:
        """Take one event's data. Its text goes into `_text`."""

    @abstractmethod
    def _raw_calls(self) -> Iterable[Call]:
        """The tool calls as the model wrote them."""

    @abstractmethod
    def _reasoning(self) -> dict[str, Any]:
        """What the provider wants back with this step."""

    def _leniently(self, decode: Callable[[str], T], data: bytes) -> T | None:
        """Decode data that the strict decoder refused. Some servers cut a character in two between chunks."""
        self.done |= data.strip() == b"[DONE]"
        if self.done or not data.strip():
            return None
        try:
            text = json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False)
            return decode(storable(_HALF_AT_AN_EDGE.sub(self._rejoin, text)))
        except (ValueError, msgspec.DecodeError):
            raise faults.unreadable(data[:300].decode(errors="replace")) from None

    def _rejoin(self, half: re.Match[str]) -> str:
        """The first surrogate of a pair ends one chunk's string, and waits for the second to begin the next."""
        if half[0] < "\udc00":
            self._first_half = half[0]
            return ""
        return (self._first_half + half[0]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _plain_events(self, data: bytes) -> bytes:
        """Take the leading events that are one line of data, as nearly all are. Gives what is left."""
        *events, rest = data.split(b"\n\n")
        for place, event in enumerate(events):
            if event[:5] != b"data:" or b"\n" in event:
                return b"\n\n".join([*events[place:], rest])
            self._event(event[5:])
            self._size_at_event = self._size
        return rest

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
                self._size_at_event = self._size

    def _pass_text_on(self) -> None:
        if self._text:
            text = "".join(self._text)
            if not text.isspace():
                self.progressed_at = monotonic()
            self.think_filter.feed(storable(text))
            self._text.clear()
            self.flowing = True

    def _usable(self, written: Iterable[Call]) -> tuple[Call, ...]:
        calls: dict[str, Call] = {}
        for raw in written:
            call_id = storable(raw.id)
            if not call_id or call_id in calls or len(call_id) > 40:
                call_id = secrets.token_hex(5)[:9]
            name = callable_name(raw.name)[:64] or "unnamed"
            call = Call(call_id, name, storable(raw.arguments).strip() or "{}", extra=raw.extra)
            if self.cut_by:
                call.arguments, call.fault = "{}", "The call was cut off at the output limit."
            elif not is_object(call.arguments):
                call.arguments, call.fault = "{}", f"The arguments are not a JSON object: {call.arguments[:200]}"
            calls[call_id] = call
        return tuple(calls.values())


def is_object(text: str) -> bool:
    try:
        return isinstance(msgspec.json.decode(text), dict)
    except (msgspec.DecodeError, RecursionError, UnicodeEncodeError):
        return False
