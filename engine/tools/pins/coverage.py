"""Which fields of one tool are pinned, and which would let the model get round a verified pin."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from engine.tools.pins import schemas
from engine.tools.pins.schemas import Field, Schema
from engine.tools.pins.settings import Pin, SourcePins

_FREE_FORM = "takes any fields, so the model could name another customer in it"
_NAMESAKE = "is named like a verified pin, so the model could name another customer in it"
_NO_ID = (["object"], ["object", "null"], ["null"], ["boolean"])

Known = Mapping[str, frozenset[str]]
"""The paths that each tool had at publish, by the tool's name."""


@dataclass
class Coverage:
    schema: Schema
    pins: dict[str, Pin]
    """The pins by path: the tool's own, and those that reach it by name."""
    needed: set[str]
    """The pins that each call must carry. The others are sent where the model gives what holds them."""
    left_to_model: list[str]
    unsafe: dict[str, str]
    """The fields about which the draft has yet to decide, each with the reason."""

    @classmethod
    def of(cls, tool: str, parameters: Schema, of_source: SourcePins) -> "Coverage":
        return cls.of_each({tool: parameters}, of_source, {})[tool]

    @classmethod
    def of_each(cls, tools: dict[str, Schema], of_source: SourcePins, known: Known) -> dict[str, "Coverage"]:
        anywhere = verified_by_name(of_source.values())
        return {
            name: cls._of(parameters, of_source.get(name, {}), anywhere, known.get(name, frozenset()))
            for name, parameters in tools.items()
        }

    @classmethod
    def _of(
        cls, parameters: Schema, own: dict[str, Pin], anywhere: dict[str, set[str]], known: frozenset[str]
    ) -> "Coverage":
        """A field that has gone since the publish still counts, or renaming it would free the tool of its pin."""
        pins = {path: pin for path, pin in own.items() if not pin.model}
        coverage = cls(schemas.plain(parameters), pins, set(pins), [path for path in own if path not in pins], {})
        fields = list(schemas.fields(coverage.schema))
        fields += [Field(path, {}, False) for path in sorted(known - {each.path for each in fields})]
        fields = [each for each in fields if not within(each.path, own)]
        fields = [each for each in fields if not any(path.startswith(f"{each.path}.") for path in pins)]
        coverage._reach(fields, anywhere, verified_by_name([own]))
        if coverage.is_personal:
            for path, schema, _ in fields:
                if any(map(schemas.is_free_form, schemas.forms(schema))) and not within(path, coverage.pins):
                    coverage.unsafe[path] = _FREE_FORM
        return coverage

    @property
    def is_personal(self) -> bool:
        return any(pin.verified for pin in self.pins.values())

    def values(self, verified: Mapping[str, Any]) -> dict[str, Any]:
        return {path: verified[pin.verified] if pin.verified else pin.constant for path, pin in self.pins.items()}

    def _reach(self, fields: list[Field], anywhere: dict[str, set[str]], here: dict[str, set[str]]) -> None:
        """A verified pin covers its namesakes. A bare `id` could be anything's, so it only casts doubt."""
        reached: dict[str, Pin] = {}
        for path, schema, in_list in fields:
            name = plain_name(path)
            facts = here.get(name) or anywhere.get(name)
            if facts and name != "id":
                if len(facts) == 1 and not all(schemas.types(form) in _NO_ID for form in schemas.forms(schema)):
                    reached[path] = Pin(verified=min(facts))
                else:
                    self.unsafe[path] = _NAMESAKE
            elif "id" in here and path.lower().endswith(".id") and not in_list:
                self.unsafe[path] = _NAMESAKE
        for name in set(map(plain_name, reached)) - here.keys():  # A filter that is left out would match everyone.
            namesakes = (path for path in reached if plain_name(path) == name)
            self.needed.add(min(namesakes, key=lambda path: path.count(".")))
        self.pins |= reached


def within(path: str, others: Iterable[str]) -> bool:
    return any(path == other or path.startswith(f"{other}.") for other in others)


def verified_by_name(tools: Iterable[dict[str, Pin]]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for pins in tools:
        for path, pin in pins.items():
            if pin.verified:
                found.setdefault(plain_name(path), set()).add(pin.verified)
    return found


@lru_cache(4096)
def plain_name(path: str) -> str:
    """A field's name in a form that is the same for `customer_id`, `filter.customerId` and `customer.id`."""
    steps = path.lower().split(".")
    return re.sub(r"[\W_]", "", "".join(steps[-2:]) if steps[-1] == "id" else steps[-1])
