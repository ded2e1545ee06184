"""Who is calling, and whether they may. Every route passes `authorise`."""

import hmac
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from starlette.requests import Request

from engine import keys
from engine.errors import Forbidden, Unauthorized
from engine.ids import digest

if TYPE_CHECKING:
    from router.application import Application


class Access(Enum):
    """What a route asks of its caller."""

    PUBLIC = "public"
    """Nothing, or the route checks for itself."""
    KEY = "key"
    """An agent's API key."""
    READ = "read"
    """See agents, profiles, servers and channels."""
    DESK = "desk"
    """Read sessions and answer in them."""
    EDIT = "edit"
    """Change drafts, resources, channels and keys."""
    PUBLISH = "publish"
    OWN = "own"
    """Manage the installation."""


@dataclass(frozen=True)
class Member:
    """Someone of the team."""

    name: str
    rights: frozenset[Access]


OWNER = Member("owner token", frozenset(Access) - {Access.KEY})


async def authorise(app: "Application", request: Request, access: Access) -> Member | keys.Key | None:
    if access is Access.PUBLIC:
        return None
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer" or not token:
        raise Unauthorized("unauthorized", "Send a token in the header `Authorization: Bearer ...`.")
    if access is Access.KEY:
        if key := await app.engine.store.lookup(keys.by_digest, digest(token)):
            return key
        raise Unauthorized("unauthorized", "This is not an agent's API key, or it has been revoked.")
    if not hmac.compare_digest(digest(token), digest(app.owner_token)):
        raise Unauthorized("unauthorized", "This token is not valid for the admin API.")
    if access not in OWNER.rights:
        raise Forbidden("forbidden", f"This needs the right {access.value!r}.")
    return OWNER
