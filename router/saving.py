"""Saving a resource so that two editors never overwrite each other silently."""

from sqlalchemy import Connection

from engine import resources
from engine.errors import Invalid
from engine.resources import ORGANISATION, R, Stored
from router.endpoints import Call


def put(conn: Connection, call: Call, name: str, value: R, owner: str = ORGANISATION) -> Stored[R]:
    """`resources.put`, which obeys the header `If-Match: <updated_at>`."""
    if seen := call.request.headers.get("if-match", "").strip('" '):
        try:
            updated_at = float(seen)
        except ValueError:
            raise Invalid("invalid_request", "If-Match: must be the `updated_at` that you last saw, or 0") from None
        resources.refuse_if_changed(conn, value.resource_kind, name, updated_at, owner)
    return resources.put(conn, call.engine.vault, name, value, owner)
