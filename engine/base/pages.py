"""Lists that are read a page at a time, newest first."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from pydantic import Field

from engine.base.config import Config


class Paged(Config):
    limit: int = Field(50, ge=1, le=200)
    """The most entries in one answer."""
    before: str | None = Field(None, max_length=100)
    """The `before` of the previous answer."""


class _Entry(Protocol):
    id: Any


E = TypeVar("E", bound=_Entry)


def cut(found: Sequence[E], limit: int) -> tuple[list[E], Any]:
    """Given up to `limit + 1` entries, gives the page, and the `before` of the next one if there is more."""
    return list(found[:limit]), found[limit - 1].id if len(found) > limit else None
