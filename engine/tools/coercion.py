"""Reading a model's arguments as it meant them, where the schema refuses them as they stand.

`null` for a field means that it is left out. Text may be the number or boolean that it spells, and a whole number
may be its text. What fits the schema is never changed.
"""

import re
from collections.abc import Iterable
from copy import deepcopy
from decimal import Decimal
from functools import reduce
from itertools import groupby
from operator import getitem
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,29})(\.[0-9]{1,30})?")
_BOOLEANS = {"true": True, "false": False}

_Change = tuple["ValidationError", Any]
"""What was refused, and the value to put in its place. None takes it out."""


def coerced(validator: "Validator", arguments: Any, errors: Iterable["ValidationError"]) -> Any:
    """A copy of the arguments, in which those of the errors are mended that can be."""
    arguments = deepcopy(arguments)
    for error, value in [change for each in errors for change in _changes(validator, each)]:
        *steps, last = error.absolute_path
        holder = reduce(getitem, steps, arguments)
        if value is None:
            holder.pop(last, None)
        else:
            holder[last] = value
    return arguments


def _changes(validator: "Validator", error: "ValidationError") -> list[_Change]:
    """Empty if the error cannot be mended."""
    if "propertyNames" in error.absolute_schema_path:  # Such an error is about a name, at its object's path.
        return []
    if error.instance is None:
        return [(error, None)] if error.absolute_path and isinstance(error.absolute_path[-1], str) else []
    for _, of_alternative in groupby(error.context or (), lambda inner: list(inner.relative_schema_path)[:1]):
        each = [_changes(validator, inner) for inner in of_alternative]
        if all(each):
            return [change for changes in each for change in changes]
    if (meant := _other_reading(error.instance)) is None or error.validator not in ("type", "enum", "const"):
        return []
    condition = validator.evolve(schema={error.validator: error.validator_value})
    return [(error, meant)] if condition.is_valid(meant) else []


def _other_reading(value: Any) -> Any:
    """None if there is none that loses nothing: "007" is not 7, and no digit is rounded away."""
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return None
    if not _NUMBER.fullmatch(value):
        return _BOOLEANS.get(value)
    exact = Decimal(value)
    if exact == int(exact):
        return int(exact)
    return float(exact) if Decimal(repr(float(exact))) == exact else None
