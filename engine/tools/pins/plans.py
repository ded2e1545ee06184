"""What the pins do to a source's tools, worked out once for all turns of a snapshot and all its customers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from engine.tools.pins import schemas
from engine.tools.pins.coverage import Coverage, Known
from engine.tools.pins.places import Narrowing, Place, fitted
from engine.tools.pins.schemas import Schema
from engine.tools.pins.settings import SourcePins

Slot = tuple[str, bytes]
"""The name of a verified value, and the schema of a field that it fills."""

_ANNOTATIONS = ("title", "description", "default")


@dataclass
class ToolPlan:
    coverage: Coverage
    known: frozenset[str] | None
    _shown: dict[frozenset[Slot], Schema | None] = field(default_factory=dict)

    @cached_property
    def facts(self) -> set[str]:
        """The names of the verified values that the tool's pins need."""
        return {pin.verified for pin in self.coverage.pins.values() if pin.verified}

    @cached_property
    def slots(self) -> frozenset[Slot]:
        return frozenset(
            (pin.verified, msgspec.json.encode({key: each for key, each in schema.items() if key not in _ANNOTATIONS}))
            for path, schema, _ in schemas.fields(self.coverage.schema)
            if (pin := self.coverage.pins.get(path)) and pin.verified
        )

    def narrowing(self, verified: Mapping[str, Any]) -> Narrowing:
        return Narrowing(self.coverage, self.coverage.values(verified), self.known)

    def shown(self, verified: Mapping[str, Any], misfits: set[Slot]) -> Schema | None:
        """The model's schema. It holds no value, so it is the same for all whose values fit the same fields."""
        if (key := self.slots & misfits) not in self._shown:
            arguments = self.narrowing(verified).arguments()
            self._shown[key] = arguments.schema if arguments else None
        return self._shown[key]


class Plan:
    def __init__(self, parameters: dict[str, Schema], pins: SourcePins, known: Known) -> None:
        self.basis = parameters, known
        self.tools = {
            name: ToolPlan(coverage, known.get(name))
            for name, coverage in Coverage.of_each(parameters, pins, known).items()
            if coverage.pins or coverage.unsafe
        }
        self._slots = {slot: msgspec.json.decode(slot[1]) for tool in self.tools.values() for slot in tool.slots}

    def misfits(self, verified: Mapping[str, Any]) -> set[Slot]:
        """The fields that do not take this customer's values."""
        given = ((slot, schema) for slot, schema in self._slots.items() if slot[0] in verified)
        return {slot for slot, schema in given if fitted(schema, verified[slot[0]]) is None}


@dataclass
class CustomerPins:
    """One customer's values get their places only when the model calls the tool."""

    plan: ToolPlan
    verified: Mapping[str, Any]

    @property
    def identity(self) -> Mapping[str, Any]:
        return {name: self.verified[name] for name in self.plan.facts}

    def without_pins(self, value: Any) -> Any:
        return self._arguments.without_pins(value)

    def with_pins(self, value: Any) -> Any:
        return self._arguments.with_pins(value)

    @cached_property
    def _arguments(self) -> Place:
        arguments = self.plan.narrowing(self.verified).arguments()
        assert arguments, "The tool is offered only if its pins fit."
        return arguments
