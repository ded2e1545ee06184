"""OAuth for the clients of `/mcp`. Under `/oauth`, errors have OAuth's own form."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct
from pydantic import Field
from starlette.responses import Response

from engine.base.config import Config
from engine.errors import Invalid
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.mcp_server import consent, grants
from router.mcp_server.consent import Asking

if TYPE_CHECKING:
    from router.mcp_server.oauth import Provider

endpoints = Endpoints()

_LARGEST_BODY = 16_000


class SealedRequest(Config):
    request: str = Field(max_length=_LARGEST_BODY)
    """From the address of the consent page."""


class Decision(SealedRequest):
    scopes: list[str] = Field(max_length=10)
    """Among those that were asked for. An empty list declines."""


class Asked(Struct):
    client: str
    """The name that the client gave itself."""
    destination: str
    """The host or app that would get the access."""
    scopes: list[str]


class Onward(Struct):
    url: str
    """Where the browser goes next."""


@endpoints.get("/.well-known/oauth-protected-resource/mcp", Access.PUBLIC)
async def describe_resource(call: Call) -> dict[str, Any]:
    """Tells a client of `/mcp` where to get a token (RFC 9728)."""
    return {
        "resource": f"{call.base_url}/mcp",
        "resource_name": "Stellwerk",
        "authorization_servers": [call.base_url],
        "scopes_supported": grants.SCOPES,
        "bearer_methods_supported": ["header"],
    }


@endpoints.get("/.well-known/oauth-authorization-server", Access.PUBLIC)
async def describe_server(call: Call) -> dict[str, Any]:
    """The authorization server's metadata (RFC 8414)."""
    return _provider(call).metadata()


@endpoints.post("/oauth/register", Access.PUBLIC, largest_body=_LARGEST_BODY)
async def register_client(call: Call, body: bytes) -> Response:
    """Dynamic client registration (RFC 7591). It gives no access."""
    return await _provider(call).handle("register", call.request, body)


@endpoints.get("/oauth/authorize", Access.PUBLIC)
async def authorize_client(call: Call) -> Response:
    """Begins the code flow, with PKCE, and leads to the console's consent page."""
    return await _provider(call).handle("authorize", call.request)


@endpoints.post("/oauth/token", Access.PUBLIC, largest_body=_LARGEST_BODY)
async def exchange_token(call: Call, body: bytes) -> Response:
    """Exchange a code or a refresh token. Each works once."""
    return await _provider(call).handle("token", call.request, body)


@endpoints.post("/oauth/revoke", Access.PUBLIC, largest_body=_LARGEST_BODY)
async def revoke_grant(call: Call, body: bytes) -> Response:
    """End a grant, by one of its tokens (RFC 7009)."""
    return await _provider(call).handle("revoke", call.request, body)


@endpoints.post("/api/me/grants/check", Access.SIGNED_IN, audited=False)
async def check_request(call: Call, body: SealedRequest) -> Asked:
    """What a client asks for, as far as your role allows it."""
    asking = Asking.unseal(call.engine.vault, body.request)
    scopes = [scope for scope in asking.scopes if Access(scope) in call.member.rights]
    return Asked(asking.client_name, asking.destination, scopes)


@endpoints.post("/api/me/grants", Access.SIGNED_IN)
async def grant_access(call: Call, body: Decision) -> Onward:
    """Let a client use `/mcp` as you, or decline. The grant then stands among your tokens."""
    asking, scopes = Asking.unseal(call.engine.vault, body.request), list(dict.fromkeys(body.scopes))
    label = f"{asking.client_name} ({asking.destination})"
    for scope in scopes:
        if scope not in asking.scopes:
            raise Invalid("invalid_request", f"scopes: the client did not ask for {scope[:20]!r}")
        call.member.require(Access(scope))
    call.noted |= {"label": label, "scopes": scopes}
    if not scopes:
        return Onward(asking.answer(error="access_denied"))
    store = call.engine.store
    if not (
        code := await store.configure(grants.give, call.member.id, asking.client_id, label, scopes, asking.request)
    ):
        raise consent.expired()
    return Onward(asking.answer(code=code))


def _provider(call: Call) -> "Provider":
    from router.mcp_server.oauth import Provider

    return Provider(call.engine, call.base_url)
