"""What is wrong with a draft's pins, in words that say how to mend it."""

from collections.abc import Container, Iterator

from engine.tools.http_tools import HttpTool, name_steps
from engine.tools.pins import schemas
from engine.tools.pins.coverage import Coverage, plain_name, verified_by_name
from engine.tools.pins.places import fitted
from engine.tools.pins.schemas import Schema
from engine.tools.pins.settings import Pin, SourcePins


def of_tool(source: str, tool: str, parameters: Schema, pins: SourcePins) -> Iterator[str]:
    coverage = Coverage.of(tool, parameters, pins)
    fields = list(schemas.fields(coverage.schema))
    free_form = {each.path for each in fields if any(map(schemas.is_free_form, schemas.forms(each.schema)))}
    for path, pin in pins.get(tool, {}).items():
        found = [each.schema for each in fields if each.path == path]
        if not found and path.rpartition(".")[0] not in free_form:
            yield f"pins: the tool {tool!r} of {source!r} has no argument named {path!r}"
        elif found and pin.constant is not None and all(fitted(each, pin.constant) is None for each in found):
            yield f"pins: the constant does not fit the argument {path!r} of the tool {tool!r}"
    for path, why in coverage.unsafe.items():
        mends = "declare its fields, pin it or a field in it" if path in free_form else "pin it or a field in it"
        yield f"pins: {path!r} of the tool {tool!r} {why}: {mends}, or allow that with the pin {{model: true}}"


def unknown_attributes(defined: Container[str], pins: dict[str, Pin]) -> Iterator[str]:
    for pin in pins.values():
        if (name := (pin.verified or "").partition(".")[2]) and name not in defined:
            yield f"pins: the agent has no attribute named {name!r}"


def unpinned_twins(name: str, tool: HttpTool, pins: SourcePins) -> Iterator[str]:
    """Many servers merge path, query and body, so a namesake in another place could replace the pinned value.

    A verified pin goes by the arguments' own names, and so does not reach one that is sent as `filter[customer]`.
    """
    coverage = Coverage.of(name, tool.parameters(), pins)
    sent_as = {own: argument.sent_as or own for own, argument in tool.all_arguments().items()}
    pinned = {name_steps(sent_as[own]) for own in coverage.pins if own in sent_as}
    verified = verified_by_name(pins.values()).keys() - {"id"}
    for own, sent in sent_as.items():
        if own in (*coverage.pins, *coverage.left_to_model):
            continue
        if name_steps(sent) in pinned:
            yield f"pins: {own!r} of the tool {name!r} is sent as {sent!r} too; pin it as well, or take it out"
        elif "[" in sent and plain_name(".".join(name_steps(sent))) in verified:
            mends = "pin it, or allow that with the pin {model: true}"
            yield f"pins: {own!r} of the tool {name!r} is sent as {sent!r}, which is named like a verified pin: {mends}"
