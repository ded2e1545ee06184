"""Tools, and the one path that every tool call takes."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import msgspec

from engine.base.ids import digest
from engine.base.redaction import redact, redact_fields
from engine.base.text import storable, tokens
from engine.errors import Invalid
from engine.messages import Call, Cue, Presentation, Reference, callable_name
from engine.store import Inline
from engine.tools.coercion import coerced

log = logging.getLogger(__name__)

MOST_TOOLS = 128
"""The most tools that providers take in one request."""
MOST_CHOSEN_TOOLS = MOST_TOOLS - 8
"""The most tools that a draft may name. The rest is kept for the built-in ones."""
LARGEST_RESULT = 8_000_000
"""The size of the largest result: in bytes as it arrives, and in characters once it has been read."""
_FRAMING_TOKENS = 12

NOT_RUN = "This call was not run, because the turn ended first."
UNREACHABLE = "The tool's server cannot be reached at the moment."
OVER_A_LIMIT = (
    "The tool ran, but its answer was too large to be read: the result has over {limit}. "
    "Do not repeat the call. If the tool only looks something up, ask it for less."
)
TOO_LARGE = OVER_A_LIMIT.format(limit=f"{LARGEST_RESULT:,} bytes")
OUTCOME_UNKNOWN = (
    "The outcome of this call is unknown: {why}. It may or may not have taken effect. "
    "Do not assume either. Tell the person."
)
REPEAT_REFUSED = (
    "Not run. An earlier call of this tool has an unknown outcome, and calling it again could do the same "
    "thing twice. Tell the person; the tool is available again once they have answered."
)


@dataclass(frozen=True)
class Result:
    text: str
    error: bool = False
    unknown: bool = False
    """The call may have taken effect, or not."""
    data: Any = None
    """Stored with the result, and never shown to the model."""
    images: tuple[Inline, ...] = ()
    unanswered: str | None = None
    """A query for which the tool found nothing."""
    passages: tuple[Reference, ...] = ()
    """The model gets them after the text, for as long as their documents have them."""
    presents: Presentation | None = None
    cue: Cue | None = None
    answer: Any = field(default=None, compare=False)
    """The whole answer, as JSON text or values, where `text` may hold only a part. It is not stored."""

    @property
    def has_taken_effect(self) -> bool:
        return not self.error or self.text.startswith(OVER_A_LIMIT.partition("{")[0])


def not_run(why: str) -> Result:
    return Result(f"Not run. {why}", error=True)


def unknown_outcome(why: str) -> Result:
    return Result(OUTCOME_UNKNOWN.format(why=why), error=True, unknown=True)


def is_unknown_outcome(text: str) -> bool:
    return text.startswith(OUTCOME_UNKNOWN.partition("{")[0])


def why_unknown(text: str) -> str:
    """The cause in the text of an unknown outcome, as a sentence, without what the model is told to do."""
    before, _, after = OUTCOME_UNKNOWN.partition("{why}")
    why = text.removeprefix(before).removesuffix(after)
    return f"{why[:1].upper()}{why[1:]}."


class Pinning(Protocol):
    @property
    def identity(self) -> Mapping[str, Any]:
        """The verified values that fill the pins, by name."""

    def without_pins(self, value: Any) -> Any:
        """The model's arguments, less whatever it gave for a pinned field."""

    def with_pins(self, value: Any) -> Any:
        """The final arguments. Raises `Invalid` for any that could get round a pin."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema. `run` gets only arguments that fit it."""
    run: Callable[[dict[str, Any]], Awaitable[Result]]
    safe: bool = False
    """Running it twice does no harm."""
    source: str = ""
    """Tells the tool apart from another of the same name."""
    alias: str = ""
    """What the model is to call it, if not by its name."""
    pins: Pinning | None = None
    """Fields that `parameters` leaves out. `run` gets their values, whatever the model gives for them."""
    pure: bool = False
    """The tool is built in, and only reads the organisation's own documents. No other tool runs in a replay."""
    dispatches_by: str = ""
    """For a tool that only runs another: the argument that names that one."""
    alone: bool = False
    """It takes the history's first unanswered call for its own, so even if it is safe no other may run beside it."""
    held: bool = False
    """It has a rule: `run` does nothing outside, and only has the call stored as an action."""

    @cached_property
    def tokens(self) -> int:
        return tokens(msgspec.json.encode([self.description, self.parameters]).decode())

    @cached_property
    def validator(self) -> Any:
        return _validator(self.parameters)


class Toolbox:
    """The tools of one turn, under names that every provider accepts."""

    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self.tools: dict[str, Tool] = {}
        for tool in tools:
            self.tools[self._free_name(tool)] = tool
        self.definitions = [
            {"name": name, "description": tool.description, "parameters": tool.parameters}
            for name, tool in self.tools.items()
        ]
        self.tokens = sum(tokens(name) + _FRAMING_TOKENS + tool.tokens for name, tool in self.tools.items())

    def _free_name(self, tool: Tool) -> str:
        for wanted in (tool.alias or tool.name, f"{tool.source}_{tool.name}"):
            name = callable_name(wanted)
            if len(name) <= 64 and name not in self.tools:
                return name
        return f"{name[:55]}_{digest(wanted)[:8]}"

    def resolve(self, call: Call) -> None:
        """Note on the call which tool it runs and with which pins, so that both are known after a crash too."""
        if (tool := self.tools.get(call.name)) and tool.dispatches_by:
            named = msgspec.json.decode(call.arguments).get(tool.dispatches_by)
            call.runs = named if isinstance(named, str) else None
        call.held = bool(tool and tool.held)
        if tool and tool.pins and not (call.sent or call.fault):
            with suppress(Invalid):  # The call will not run, and its result says why.
                final = final_arguments(tool, msgspec.json.decode(call.arguments))
                call.sent = msgspec.json.encode(redact_fields(final, public=call.arguments)).decode()

    def holds_back(self, name: str, unsure: Container[str]) -> bool:
        """Whether this tool must not run again yet. `unsure` are those with an unknown outcome."""
        return name in unsure and not self.tools[name].safe

    async def call(self, call: Call, seconds: float, unsure: Container[str] = ()) -> Result:
        """Never raises: what went wrong is a result that the model can act on."""
        tool = self.tools.get(call.name)
        if tool is None:
            return Result(f"There is no such tool. The tools are: {', '.join(self.tools) or 'none'}.", True)
        if self.holds_back(call.name, unsure):
            return Result(REPEAT_REFUSED, error=True)
        if call.fault:
            return not_run(call.fault)
        return await run(tool, msgspec.json.decode(call.arguments), seconds)


async def run(tool: Tool, arguments: dict[str, Any], seconds: float) -> Result:
    """Check the arguments, run the tool once, and make its result fit to be stored."""
    try:
        arguments = final_arguments(tool, arguments)
    except Invalid as refusal:
        return not_run(refusal.message)
    try:
        async with asyncio.timeout(seconds):
            result = await tool.run(arguments)
    except TimeoutError:
        return unknown_outcome(f"no answer came within {seconds:g} seconds")
    except Exception:
        log.exception("The tool %s failed", tool.name)
        return unknown_outcome("it broke off")
    return fit_to_store(result)


def fit_to_store(result: Result) -> Result:
    if len(result.text) + sum(len(image.content) for image in result.images) > LARGEST_RESULT:
        return Result(TOO_LARGE, error=True)
    return replace(result, text=redact(storable(result.text), shortest=6 if result.error else 12))


def fits(schema: dict[str, Any], value: Any) -> bool:
    """Whether the schema is known to take this value."""
    try:
        return bool(_validator(schema).is_valid(value))
    except Exception:
        return False


def final_arguments(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """What the tool gets for the model's arguments. Raises `Invalid` if it must not run with them."""
    arguments = tool.pins.without_pins(arguments) if tool.pins else arguments
    if errors := _errors(tool, arguments):
        arguments = coerced(tool.validator, arguments, errors)
        errors = _errors(tool, arguments)
    if errors:
        faults = "; ".join(f"{error.json_path}: {error.message[:300]}" for error in errors[:5])
        raise Invalid("invalid_arguments", f"The arguments do not fit the tool's schema: {faults}")
    return tool.pins.with_pins(arguments) if tool.pins else arguments


def _validator(schema: dict[str, Any]) -> Any:
    import jsonschema
    import referencing

    kind = jsonschema.validators.validator_for(schema)
    return kind(schema, registry=referencing.Registry())  # An empty registry fetches no $ref.


def _errors(tool: Tool, arguments: Any) -> list[Any]:
    try:
        return list(tool.validator.iter_errors(arguments))
    except Exception:  # The schema is at fault, not the arguments. The tool's own server will judge them.
        return []
