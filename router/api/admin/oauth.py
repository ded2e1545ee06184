"""The console's consent page, on which an account decides what a client of `/mcp` may do."""

from msgspec import Struct
from pydantic import Field

from engine.base.config import Config
from engine.errors import Invalid
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.mcp_server import consent, grants
from router.mcp_server.consent import ConsentRequest

endpoints = Endpoints()


class SealedRequest(Config):
    request: str = Field(max_length=16_000)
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


@endpoints.post("/api/me/grants/check", Access.SIGNED_IN, audited=False)
async def check_request(call: Call, body: SealedRequest) -> Asked:
    """What a client asks for, as far as your role allows it."""
    asking = ConsentRequest.unseal(call.engine.vault, body.request)
    scopes = [scope for scope in asking.scopes if Access(scope) in call.member.rights]
    return Asked(asking.client_name, asking.destination, scopes)


@endpoints.post("/api/me/grants", Access.SIGNED_IN)
async def grant_access(call: Call, body: Decision) -> Onward:
    """Let a client use `/mcp` as you, or decline. The grant then stands among your tokens."""
    asking, scopes = ConsentRequest.unseal(call.engine.vault, body.request), list(dict.fromkeys(body.scopes))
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
