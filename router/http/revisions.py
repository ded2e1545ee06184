"""Saving so that two editors never overwrite each other silently."""

from collections.abc import Callable

from engine.base.text import whole_number
from engine.errors import Conflict, Invalid
from engine.store import resources
from engine.store.resources import ORGANISATION, Precondition, R, Stored
from router.http.endpoints import Call


async def save(call: Call, name: str, value: R, owner: str = ORGANISATION) -> Stored[R]:
    """Save a resource, unless the request's `If-Match` shows that it has changed meanwhile."""
    return await call.engine.store.configure(resources.save, call.engine.vault, name, value, unchanged(call), owner)


def unchanged(call: Call) -> Precondition:
    """The check that the header `If-Match: <updated_at>` asks for. Without the header it refuses nothing."""

    def check(kind: str, name: str, updated_at: float) -> None:
        try:
            seen = float(_if_match(call) or updated_at)
        except ValueError:
            raise Invalid("invalid_request", "If-Match: must be the `updated_at` that you last saw, or 0") from None
        if seen != updated_at:
            raise _changed(kind, name)

    return check


def same_revision(call: Call, kind: str, name: str) -> Callable[[str | None], None]:
    """The check for `If-Match: <revision>`. It gets the stored revision, or None if nothing is stored."""

    def check(revision: str | None) -> None:
        if _if_match(call) not in ("", revision or "0"):
            raise _changed(kind, name)

    return check


def expected_revision(call: Call) -> int | None:
    """The revision of a draft that `If-Match` names, if the request has that header."""
    value = _if_match(call)
    if (revision := whole_number(value, 16)) is None and value:
        raise Invalid("invalid_request", "If-Match: must be the draft's revision")
    return revision


def _changed(kind: str, name: str) -> Conflict:
    message = f"Someone else has saved or deleted the {kind} {name!r} meanwhile, so nothing was saved."
    return Conflict("changed_meanwhile", f"{message} Open it again to see how it stands.")


def _if_match(call: Call) -> str:
    return call.request.headers.get("if-match", "").strip('" ')
