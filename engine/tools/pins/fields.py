"""The fields of a tool that an editor can pin."""

from typing import Any

from msgspec import Struct

from engine.tools.pins import schemas
from engine.tools.pins.coverage import Coverage, within
from engine.tools.pins.settings import SourcePins


class Pinnable(Struct):
    path: str
    types: list[str]
    verified: str | None
    """The verified value that fills it, by a pin of its own or by its name."""
    unsafe: str | None
    """Why publishing is refused until it has a pin."""


def pinnable_fields(tool: str, parameters: dict[str, Any], pins: SourcePins) -> list[Pinnable]:
    """The tool's arguments and the fields inside them, except those inside one that is pinned as a whole."""
    coverage = Coverage.of(tool, parameters, pins)
    found = {}
    for path, schema, _ in schemas.fields(coverage.schema):
        if (pin := coverage.pins.get(path)) or not within(path, coverage.pins):
            types = [str(name) for form in schema.get("anyOf", [schema]) for name in schemas.types(form)]
            found[path] = Pinnable(path, types, pin.verified if pin else None, coverage.unsafe.get(path))
    return list(found.values())
