"""Saving so that two editors never overwrite each other silently."""

from sqlalchemy import Connection

from engine.errors import Conflict, Invalid
from engine.store import resources
from engine.store.resources import ORGANISATION, R, Stored
from router.http.endpoints import Call


def put(conn: Connection, call: Call, name: str, value: R, owner: str = ORGANISATION) -> Stored[R]:
    """`resources.put`, which obeys the header `If-Match: <updated_at>`."""
    refuse_if_changed(call, value.resource_kind, name, resources.updated_at(conn, value.resource_kind, name, owner))
    return resources.put(conn, call.engine.vault, name, value, owner)


def refuse_if_changed(call: Call, kind: str, name: str, updated_at: float) -> None:
    """Call it in the transaction that saves. `updated_at` is 0 for what is not there."""
    try:
        seen = float(_if_match(call) or updated_at)
    except ValueError:
        raise Invalid("invalid_request", "If-Match: must be the `updated_at` that you last saw, or 0") from None
    if seen != updated_at:
        raise _changed(kind, name)


def refuse_other_revision(call: Call, kind: str, name: str, revision: str | None) -> None:
    """The same for what has a `revision` instead, or none if it is not there."""
    if _if_match(call) not in ("", revision or "0"):
        raise _changed(kind, name)


def expected_revision(call: Call) -> int | None:
    """A draft goes by its revision instead."""
    value = _if_match(call)
    if value and not (value.isascii() and value.isdecimal() and len(value) < 10):
        raise Invalid("invalid_request", "If-Match: must be the draft's revision")
    return int(value) if value else None


def _changed(kind: str, name: str) -> Conflict:
    message = f"Someone else has saved or deleted the {kind} {name!r} meanwhile, so nothing was saved."
    return Conflict("changed_meanwhile", f"{message} Open it again to see how it stands.")


def _if_match(call: Call) -> str:
    return call.request.headers.get("if-match", "").strip('" ')
