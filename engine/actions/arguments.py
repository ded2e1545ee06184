"""Finding the argument that a rule names, so that no second one can stand in for it."""

import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

Place = tuple[str, ...]

_DECIMAL = re.compile(r"[0-9]{1,30}(\.[0-9]{1,30})?")


def find(arguments: dict[str, Any], path: str) -> tuple[Place | None, Any]:
    """An argument, or a field inside one. There is none if it has a twin in other capitals, which some APIs prefer."""
    place = (path,) if path in arguments else tuple(path.split("."))
    value: Any = arguments
    for name in place:
        if not isinstance(value, dict) or [key for key in value if key.casefold() == name.casefold()] != [name]:
            return None, None
        value = value[name]
    return place, value


def amount(arguments: dict[str, Any], path: str) -> Decimal | None:
    """None unless it is a finite number that is not negative. Some APIs take amounts as text, such as "19.90"."""
    _, value = find(arguments, path)
    if type(value) in (int, float) or (isinstance(value, str) and _DECIMAL.fullmatch(value)):
        number = Decimal(str(value))
        return number if number.is_finite() and number >= 0 else None
    return None


def decoy(given: Collection[str], declared: Collection[str]) -> str | None:
    """An argument that the tool does not have, and that a path such as `refund.amount` could take for one it has."""
    extra = (name for name in given if name not in declared)
    return next((name for name in extra if "." in name or any(each.startswith(f"{name}.") for each in declared)), None)
