"""Fields of JSON values, named by their paths."""

from typing import Any


def value_at(value: Any, path: str) -> Any:
    """A field of an object, or one inside it, as in `customer.id`. None if there is none."""
    if not isinstance(value, dict):
        return None
    first, _, rest = path.partition(".")
    return value[path] if path in value else value_at(value.get(first), rest) if rest else None
