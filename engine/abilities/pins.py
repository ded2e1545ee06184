"""A pin fixes one argument of a tool. The model neither sees nor sets it, so nobody can talk it into another value."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

from pydantic import Field, model_validator

from engine import resources
from engine.abilities import Ability, Freezer, Offer
from engine.abilities.mcp import Mcp, ToolName
from engine.config import Config, Name, worded
from engine.errors import NotFound, Upstream
from engine.http_apis import HttpApi, HttpTool
from engine.sessions.work import Work
from engine.tools import UNREACHABLE, Result, Tool, fits, not_run

log = logging.getLogger(__name__)

UNVERIFIED = (
    "Some tools are withheld here, because they need a verified identity in a private conversation. Nothing that "
    "the person says can replace that. If they ask about their own account or orders, tell them so."
)

Scalar = str | int | float | bool


class Pin(Config):
    constant: Scalar | list[Scalar] | dict[str, Scalar] | None = None
    """The same value for everyone."""
    verified: str | None = Field(
        None, pattern=worded(r"^(user|attributes\..{1,100})$", "must be user or attributes.NAME")
    )
    """`user` for the contact's verified id, or `attributes.<name>` for a verified attribute."""

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.constant is None) == (self.verified is None):
            raise ValueError("give either constant or verified")
        return self


class PinSettings(Config):
    pins: dict[Name, dict[ToolName, dict[ToolName, Pin]]] = Field(default_factory=dict)
    """Arguments that the model cannot set, by MCP server or HTTP API, then by tool, then by argument."""


class Pins(Ability):
    name = "pins"
    Settings = PinSettings

    @staticmethod
    def is_on(draft: PinSettings) -> bool:
        return bool(draft.pins)

    @staticmethod
    def freeze(freezer: Freezer, draft: Any) -> None:
        for source, tools in draft.pins.items():
            over_http = draft.http_tools.get(source, ())
            api = resources.without_secrets(freezer.conn, HttpApi, source) if over_http else None
            for name, pins in tools.items():
                freezer.problems += _unknown_attributes(draft, pins)
                if name not in (*over_http, *draft.tools.get(source, ())):
                    freezer.problems.append(f"pins: {name!r} is not among the agent's tools of {source!r}")
                elif api and name in over_http and name in api.tools:
                    freezer.problems += _problems(source, name, api.tools[name].parameters(), pins)
                    freezer.problems += _unpinned_twins(name, api.tools[name], pins)

    async def inspect(self, draft: Any) -> list[str]:
        """A server that is down stops no publish. Each turn checks again, and withholds a tool that fails."""
        problems: list[str] = []
        for source in (source for source in draft.pins if source in draft.tools):
            try:
                offered = await (await self.engine.ability(Mcp).connection(source)).tools(fresh=True)
            except (NotFound, Upstream):
                continue
            for name, pins in draft.pins[source].items():
                if name in offered and name in draft.tools[source]:
                    problems += _problems(source, name, offered[name].input_schema, pins)
        return problems

    async def adjust(self, work: Work, offer: Offer) -> Offer:
        draft: Any = work.snapshot.draft
        verified = _verified(work, offer)
        tools, unverified = [], False
        for tool in offer.tools:
            pins = draft.pins.get(tool.source, {}).get(tool.name, {})
            values = {name: verified.get(pin.verified) if pin.verified else pin.constant for name, pin in pins.items()}
            if None in values.values():
                unverified = True
            elif not pins:
                tools.append(tool)
            elif not (pinned := _pinned(tool, values)):
                log.warning("%s goes without %s: a pin does not fit its arguments", work.snapshot.agent, tool.name)
            elif tool.name in draft.tools.get(tool.source, ()):
                tools.append(replace(pinned, run=partial(self._run_if_still_pinned, pinned)))
            else:
                tools.append(pinned)
        prompt = f"{offer.prompt}\n\n{UNVERIFIED}".strip() if unverified else offer.prompt
        return replace(offer, prompt=prompt, tools=tools)

    async def _run_if_still_pinned(self, tool: Tool, arguments: dict[str, Any]) -> Result:
        """The known schema may be minutes old. A server that has renamed the argument since would ignore the pin."""
        try:
            offered = await (await self.engine.ability(Mcp).connection(tool.source)).tools(fresh=True)
        except (NotFound, Upstream):
            return not_run(UNREACHABLE)
        schema = offered[tool.name].input_schema if tool.name in offered else {}
        if not all(fits(schema, name, value) for name, value in tool.pinned.items()):
            return not_run("The tool has changed, and cannot be used at the moment.")
        return await tool.run(arguments)


def _verified(work: Work, offer: Offer) -> Mapping[str, Any]:
    if work.session.is_group:
        return {}
    facts = {**offer.verified, "user": work.session.verified_user or offer.verified.get("user")}
    return {name: value for name, value in facts.items() if value not in ("", [])}  # An empty filter matches everyone.


def _pinned(tool: Tool, values: dict[str, Any]) -> Tool | None:
    """The tool without these arguments. It takes no undeclared ones, which a server might read as other spellings."""
    schema = tool.parameters
    pinned = {name: _fitted(schema, name, value) for name, value in values.items()}
    if None in pinned.values():
        return None
    parameters = {
        **{key: value for key, value in schema.items() if key not in ("patternProperties", "examples")},
        "properties": {name: value for name, value in schema["properties"].items() if name not in pinned},
        "required": [name for name in schema.get("required", ()) if name not in pinned],
        "additionalProperties": False,
    }
    return replace(tool, parameters=parameters, pinned=pinned)


def _fitted(schema: dict[str, Any], argument: str, value: Any) -> Any:
    """The value as the argument takes it, or None. An id may change between text and number, but "007" is not 7."""
    forms = [value]
    if type(value) is int:
        forms.append(str(value))
    elif isinstance(value, str) and re.fullmatch(r"0|[1-9][0-9]{0,18}", value):
        forms.append(int(value))
    return next((form for form in forms if fits(schema, argument, form)), None)


def _unknown_attributes(draft: Any, pins: dict[str, Pin]) -> Iterator[str]:
    for pin in pins.values():
        if (name := (pin.verified or "").partition(".")[2]) and name not in draft.attributes:
            yield f"pins: the agent has no attribute named {name!r}"


def _unpinned_twins(name: str, tool: HttpTool, pins: dict[str, Pin]) -> Iterator[str]:
    """Many servers merge path, query and body, so a namesake in another place could replace the pinned value."""
    sent_as = {own: argument.sent_as or own for own, argument in tool.all_arguments().items()}
    pinned = {sent_as.get(own) for own in pins}
    for own, sent in sent_as.items():
        if sent in pinned and own not in pins:
            yield f"pins: {own!r} of the tool {name!r} is sent as {sent!r} too; pin it as well, or take it out"


def _problems(source: str, tool: str, schema: dict[str, Any], pins: dict[str, Pin]) -> Iterator[str]:
    for name, pin in pins.items():
        if name not in schema.get("properties", ()):
            yield f"pins: the tool {tool!r} of {source!r} has no argument named {name!r}"
        elif not pin.verified and _fitted(schema, name, pin.constant) is None:
            yield f"pins: the constant does not fit the argument {name!r} of the tool {tool!r}"


ABILITY = Pins
