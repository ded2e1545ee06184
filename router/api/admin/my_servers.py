"""An account's own MCP servers, and its sign-ins to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, NotRequired, TypedDict
from urllib.parse import quote

from msgspec import Struct
from pydantic import Field
from starlette.responses import RedirectResponse, Response

from engine.base import plugins
from engine.base.config import Config
from engine.base.dumps import dump_of
from engine.base.ids import digest
from engine.base.redaction import redact
from engine.errors import Conflict, Invalid, Upstream
from engine.store import resources
from engine.store.resources import Saved, Stored
from engine.tools import credentials
from router.accounts.members import Access
from router.api.services import Call
from router.hosted_chat import settings
from router.hosted_chat.settings import PersonalServer
from router.http import revisions
from router.http.access import COOKIE
from router.http.endpoints import Endpoints
from router.mcp_server import tools

if TYPE_CHECKING:
    from mcp.client.oauth import UserAuth

endpoints = Endpoints()

_CALLBACK = "/mcp-sign-in/{issuer_hash}"


class SignIn(Struct):
    url: str
    """Where the person signs in."""


class Callback(Config):
    url: str = Field(max_length=10_000)
    """Where the other server sent the browser back to."""


class SignInState(TypedDict):
    credentials: credentials.ShownCredentials
    signed_in: NotRequired[bool]
    """Only with OAuth."""


PersonalServerView = Annotated[dict[str, Any], dump_of(PersonalServer, Saved, SignInState)]


class PersonalServerList(TypedDict):
    mcp_servers: list[PersonalServerView]


@endpoints.get("/api/me/mcp-servers", Access.CHAT)
async def list_my_servers(call: Call) -> PersonalServerList:
    """Your own servers. One with OAuth has `signed_in`."""
    stored = await call.engine.store.read(resources.find_all, call.engine.vault, PersonalServer, call.member.id)
    return {"mcp_servers": [await _view(call, server) for server in stored]}


@endpoints.get("/api/me/mcp-servers/{name}", Access.CHAT)
async def get_my_server(call: Call, name: str) -> PersonalServerView:
    """One of your servers, without its secrets."""
    return await _view(call, await _stored(call, name))


@endpoints.put("/api/me/mcp-servers/{name}", Access.CHAT)
async def put_my_server(call: Call, name: str, body: PersonalServer) -> PersonalServerView:
    """Create or replace a server for your chats. PRIVATE_HOSTS applies only if you are an owner or editor."""
    if name == tools.NAME:
        raise Conflict("name_taken", f"The server {name!r} is built in. Choose another name.")
    call.engine.guard.check(body.url, trusted=call.member.is_trusted)
    engine, unchanged = call.engine, revisions.unchanged(call)
    stored = await engine.store.configure(settings.save_server, engine.vault, call.member.id, name, body, unchanged)
    return await _view(call, stored)


@endpoints.delete("/api/me/mcp-servers/{name}", Access.CHAT)
async def delete_my_server(call: Call, name: str) -> None:
    """Delete one of your servers, with its credentials and its allowed tools."""
    await call.engine.store.configure(settings.remove_server, call.engine.vault, call.member.id, name)
    call.app.chat_servers.forget(call.member.id, name)


@endpoints.post("/api/me/mcp-servers/{name}/sign-in", Access.SIGNED_IN, audited=False)
async def begin_server_sign_in(call: Call, name: str) -> SignIn:
    """Begin OAuth. Only this browser can finish it."""
    auth = await _auth(call, await _with_oauth(call, name))
    with _explained():
        begun = await auth.start_authorization(session_id=_browser(call), redirect_uri=call.base_url + _CALLBACK)
    return SignIn(begun.url)


@endpoints.get(_CALLBACK, Access.PUBLIC)
async def return_from_server(call: Call, issuer_hash: str) -> Response:
    """Hands OAuth's answer to the console. The sign-in cookie does not count on a request from another site."""
    url = f"{call.base_url}/mcp-sign-in/{quote(issuer_hash)}?{call.request.url.query}"
    headers = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
    return RedirectResponse(f"/#/tools/return/{quote(url, safe='')}", 303, headers)


@endpoints.put("/api/me/mcp-servers/{name}/sign-in", Access.SIGNED_IN)
async def finish_server_sign_in(call: Call, name: str, body: Callback) -> None:
    """Finish OAuth, and store the tokens encrypted. They are renewed as needed."""
    auth = await _auth(call, await _with_oauth(call, name))
    with _explained():
        await auth.finish_authorization(body.url, session_id=_browser(call))
    call.app.chat_servers.forget(call.member.id, name)


@endpoints.delete("/api/me/mcp-servers/{name}/sign-in", Access.CHAT)
async def sign_out_of_server(call: Call, name: str) -> None:
    """Delete the tokens, and ask the server to revoke them."""
    auth = await _auth(call, await _with_oauth(call, name))
    with _explained():
        await auth.delete_tokens()
    call.app.chat_servers.forget(call.member.id, name)


async def _stored(call: Call, name: str) -> Stored[PersonalServer]:
    return await call.engine.store.read(resources.get, call.engine.vault, PersonalServer, name, call.member.id)


async def _with_oauth(call: Call, name: str) -> PersonalServer:
    if not (server := (await _stored(call, name)).value).oauth:
        raise Invalid("invalid_request", f"The server {name!r} is not set to use OAuth.")
    call.engine.guard.check(server.url, trusted=call.member.is_trusted)
    return server


async def _view(call: Call, stored: Stored[PersonalServer]) -> PersonalServerView:
    view = stored.view() | {"credentials": credentials.shown(stored.value.headers, None, None)}
    if not stored.value.oauth:
        return view
    auth = await _auth(call, stored.value)
    with _explained():
        return view | {"signed_in": (await auth.status()).state == "authorized"}


async def _auth(call: Call, server: PersonalServer) -> "UserAuth":
    await plugins.load("router.hosted_chat.sign_in")
    from router.hosted_chat import sign_in

    engine, member = call.engine, call.member
    with _explained():
        return sign_in.auth(
            engine.store, engine.vault, engine.guard, engine.spools, member.id, server, member.is_trusted
        )


def _browser(call: Call) -> str:
    return digest(call.request.cookies[COOKIE])


@contextmanager
def _explained() -> Iterator[None]:
    from mcp.client.oauth import OAuthError, PreRegistrationRequiredError

    try:
        yield
    except PreRegistrationRequiredError as error:
        advice = f"Register an OAuth client at {error.issuer} with the redirect URI {error.redirect_uri}, and enter it."
        raise Conflict("client_needed", advice) from None
    except OAuthError as error:
        cause = f" ({error.__cause__})" if isinstance(error.__cause__, Invalid) else ""
        raise Upstream("sign_in_failed", redact(f"The sign-in failed: {error}{cause}")[:500]) from None
