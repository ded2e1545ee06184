"""Fields of JSON values, named by their paths."""

from collections.abc import Iterator
from typing import Any


def value_at(value: Any, path: str) -> Any:
    """A field of an object, or one inside it, as in `customer.id`. None if there is none."""
    if not isinstance(value, dict):
        return None
    first, _, rest = path.partition(".")
    return value[path] if path in value else value_at(value.get(first), rest) if rest else None


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The innermost values, each with its path. The items of a list share one."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, path)
    else:
        yield path, value
