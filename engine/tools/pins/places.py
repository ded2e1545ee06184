"""A pinned tool's arguments: what is left of them for the model, and how the pinned values get into a call."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.errors import Invalid
from engine.tools.pins import schemas
from engine.tools.pins.coverage import Coverage, within
from engine.tools.pins.schemas import Schema
from engine.tools.toolbox import fits


@dataclass
class Place:
    """The arguments as a whole, or one value in them."""

    schema: Schema
    """The schema of this place as the model gets it."""
    takes_any: bool = False
    """An object may stand here although `fields` is None."""
    fields: dict[str, "Place"] | None = None
    pinned: dict[str, Any] = field(default_factory=dict)
    items: "Place | None" = None
    choices: list["Place"] = field(default_factory=list)
    is_needed: bool = False
    """The place holds a pin that each call must carry."""

    @property
    def needs_no_input(self) -> bool:
        if self.choices:
            return any(choice.needs_no_input for choice in self.choices)
        return self.fields is not None and not self.schema.get("required")

    def without_pins(self, value: Any) -> Any:
        if self.choices:
            return choice.without_pins(value) if (choice := self._choice(value)) else value
        if isinstance(value, list) and self.items:
            return [self.items.without_pins(item) for item in value]
        if not isinstance(value, dict) or self.fields is None:
            return value
        return {
            name: place.without_pins(inner) if place else inner
            for name, inner in value.items()
            if name not in self.pinned and not ((place := self.fields.get(name)) and place.is_needed and inner is None)
        }

    def with_pins(self, value: Any) -> Any:
        """Put the pinned values in.

        Refuses all that the schema does not name, also where a faulty one has checked nothing.
        """
        if self.choices:
            if choice := self._choice(value):
                return choice.with_pins(value)
        elif isinstance(value, dict) and self.fields is not None:
            if unknown := value.keys() - self.fields.keys():
                raise Invalid("invalid_request", f"The tool has no argument named {min(unknown)!r}.")
            given: dict[str, Any] = {name: {} for name, place in self.fields.items() if place.is_needed} | value
            return {name: self.fields[name].with_pins(inner) for name, inner in given.items()} | self.pinned
        elif isinstance(value, list) and self.items and (value or not self.is_needed):
            return [self.items.with_pins(item) for item in value]
        elif not self.is_needed and (self.takes_any or not _holds_object(value)):
            return value
        raise Invalid("invalid_request", "An argument has a form that the tool's schema does not name.")

    def _choice(self, value: Any) -> "Place | None":
        return next((each for each in self.choices if fits(each.schema, each.without_pins(value))), None)


@dataclass
class Narrowing:
    """Takes from a tool's schema all that the model may not set."""

    coverage: Coverage
    values: Mapping[str, Any]
    """The pinned values, by their paths."""
    known: Container[str] | None = None
    """The paths that the tool may have, if it could have gained others."""

    def arguments(self) -> Place | None:
        """None if a pin fits nowhere, or the tool requires what the model may not set."""
        return self._object(self.coverage.schema, "", sorted(self.coverage.needed))

    def _place(self, schema: Schema, path: str) -> Place | None:
        needed = [each for each in self.coverage.needed if each.startswith(f"{path}.")]
        if needed:
            schema = {key: value for key, value in schema.items() if key not in ("default", "nullable")}
        if "anyOf" in schema:
            choices = [place for each in schema["anyOf"] if (place := self._place(each, path))]
            shown = {**schema, "anyOf": [each.schema for each in choices]}
            return Place(shown, choices=choices, is_needed=bool(needed)) if choices else None
        if "properties" in schema or (needed and schemas.is_free_form(schema)):
            return self._object(schema, f"{path}.", needed)
        if "items" in schema:
            if not (items := self._place(schema["items"], path)):
                return None
            least = {"type": "array", "minItems": schema.get("minItems") or 1} if needed else {}
            return Place({**schema, **least, "items": items.schema}, items=items, is_needed=bool(needed))
        takes_any = not self.coverage.is_personal or within(path, self.coverage.left_to_model)
        return None if needed else Place(schema, takes_any)

    def _object(self, schema: Schema, prefix: str, needed: list[str]) -> Place | None:
        """An object's place takes no undeclared fields, which a server might read as other spellings."""
        declared = schema.get("properties")
        if declared is None:
            declared = {name: {} for path in needed if "." not in (name := path.removeprefix(prefix))}
        if not all(within(path, [prefix + name for name in declared]) for path in needed):
            return None
        fields, pinned, required = {}, {}, list(schema.get("required", ()))
        for name, inner in declared.items():
            path = prefix + name
            if path in self.values:
                pinned[name] = fitted(inner, self.values[path])
            elif not (self._is_allowed(path) and (place := self._place(inner, path))):
                if name in required or any(within(each, [path]) for each in needed):
                    return None
            elif place.is_needed and all(each.fields == {} for each in place.choices or [place]):
                pinned[name] = place.with_pins({})
            else:
                fields[name] = place
                if place.is_needed and not place.needs_no_input and name not in required:
                    required.append(name)
        if None in pinned.values():
            return None
        shown = {
            **schema,
            **({"type": "object"} if needed else {}),
            "properties": {name: place.schema for name, place in fields.items()},
            "required": [name for name in required if name in fields],
            "additionalProperties": False,
        }
        return Place(shown, fields=fields, pinned=pinned, is_needed=bool(needed))

    def _is_allowed(self, path: str) -> bool:
        return path not in self.coverage.unsafe and (self.known is None or path in self.known)


def fitted(schema: Schema, value: Any) -> Any:
    """The value as the field takes it, or None. An id may change between text and number, but "007" is not 7."""
    forms = [value]
    if type(value) is int:
        forms.append(str(value))
    elif isinstance(value, str) and re.fullmatch(r"0|[1-9][0-9]{0,18}", value):
        forms.append(int(value))
    return next((form for form in [*forms, *([each] for each in forms)] if fits(schema, form)), None)


def _holds_object(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_object, value)))
