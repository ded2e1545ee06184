"""Who is calling, and whether they may. Every route passes `authorise`."""

import ipaddress
import time
from contextlib import suppress

from starlette.requests import HTTPConnection

from engine.agents import keys
from engine.base.ids import digest, same_secret
from engine.errors import Forbidden, NotFound, Unauthorized
from router.accounts import tokens
from router.accounts.members import OWNER, Access, Member
from router.http.core import Core

COOKIE = "stellwerk_sign_in"

_USE_NOTED_EVERY_SECONDS = 3600


async def authorise(app: Core, request: HTTPConnection, access: Access) -> Member | keys.Key | None:
    """Where the right is known only later, ask for `Access.MEMBER` and then call `Member.require`."""
    if access is Access.PUBLIC:
        return None
    token = bearer_token(request)
    if token and access is Access.KEY:
        if key := await app.engine.store.lookup(keys.by_digest, digest(token)):
            return key
        raise Unauthorized("unauthorized", "This is not an agent's API key, or it has been revoked.")
    if token:
        is_owner = same_secret(token, app.owner_token)
        if not (member := OWNER if is_owner else await _holder(app, token, is_cookie=False)):
            raise Unauthorized("unauthorized", "This token is not valid for the admin API.")
    elif access is not Access.KEY and (cookie := request.cookies.get(COOKIE)):
        refuse_other_sites(app, request)
        if not (member := await _holder(app, cookie, is_cookie=True)):
            raise Unauthorized("unauthorized", "Your sign-in has ended. Sign in again.")
    else:
        raise Unauthorized("unauthorized", "Send a token in the header `Authorization: Bearer ...`.")
    if access is Access.CHAT and not app.settings.hosted_chat:
        raise NotFound("not_found", "Hosted chat is switched off by the setting STELLWERK_HOSTED_CHAT.")
    member.require(access)
    return member


def bearer_token(request: HTTPConnection) -> str:
    """The token of the `Authorization` header, or an empty text."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def network(app: Core, request: HTTPConnection) -> str:
    """A keyed hash of where the request comes from. One IPv6 connection has a whole /64 to choose from."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        host = str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return app.engine.vault.derive_lasting(f"address {host}")[:32]


def refuse_other_sites(app: Core, request: HTTPConnection) -> None:
    """`SameSite` alone would let a sibling domain or port use the cookie. Only browsers send these headers."""
    if site := request.headers.get("sec-fetch-site"):
        ours = site in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        ours = origin in (None, app.settings.public_url) or str(origin).partition("://")[2] == request.url.netloc
    if not ours:
        raise Forbidden("cross_site", "A page of another site cannot use the sign-in. Use a token instead.")


async def _holder(app: Core, value: str, *, is_cookie: bool) -> Member | None:
    if not (found := await app.engine.store.lookup(tokens.holder, digest(value))):
        return None
    (account, token), now = found, time.time()
    if is_cookie != (token.scopes is None) or (token.expires_at and token.expires_at < now):
        return None
    if not is_cookie and now - (token.used_at or 0) > _USE_NOTED_EVERY_SECONDS:
        await app.engine.store.configure(tokens.mark_used, token.id)
    return Member.of(account, token.scopes, token.label or None)
