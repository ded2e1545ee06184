"""Getting a browser its cookie: by password, or by a one-time link."""

from typing import TypedDict

from pydantic import Field
from starlette.responses import Response

from engine.base.config import Config
from engine.base.units import DAY
from router.accounts import links, sign_ins, team, tokens
from router.accounts.fields import Email, Label, NewPassword, Password
from router.accounts.links import Link
from router.accounts.members import Access
from router.accounts.team import Account
from router.api.services import Call
from router.http.access import COOKIE, refuse_other_sites
from router.http.endpoints import Endpoints
from router.http.responses import json_response

endpoints = Endpoints()


class Credentials(Config):
    email: Email
    password: Password


class LinkToken(Config):
    token: str = Field(max_length=200)
    """The last part of the link."""


class Joining(LinkToken):
    password: NewPassword
    name: Label | None = None
    """For a new account."""
    email: Email | None = None
    """For the first owner. Every other link names its own."""


class PasswordChange(Config):
    current_password: Password
    password: NewPassword


class SignInOffer(TypedDict):
    has_owner: bool


@endpoints.get("/api/sign-in", Access.PUBLIC)
async def get_sign_in_state(call: Call) -> SignInOffer:
    """Whether the first owner has an account yet."""
    return {"has_owner": bool(await call.engine.store.read(team.owners))}


@endpoints.post("/api/sign-in", Access.PUBLIC, documents=Account)
async def sign_in(call: Call, body: Credentials) -> Response:
    """Set the sign-in cookie."""
    refuse_other_sites(call.app, call.request)
    return _signed_in(call, *await sign_ins.by_password(call.engine.store, body.email, body.password, call.network))


@endpoints.post("/api/sign-out", Access.PUBLIC)
async def sign_out(call: Call) -> Response:
    """End this browser's sign-in."""
    refuse_other_sites(call.app, call.request)
    if cookie := call.request.cookies.get(COOKIE):
        await call.engine.store.configure(tokens.sign_out, cookie)
    response = json_response(None)
    response.delete_cookie(COOKIE)
    return response


@endpoints.post("/api/join/check", Access.PUBLIC)
async def check_link(call: Call, body: LinkToken) -> Link:
    """What a one-time link is for. This does not use it up."""
    return await call.engine.store.read(links.inspect, call.engine.vault, body.token)


@endpoints.post("/api/join", Access.PUBLIC, documents=Account)
async def join(call: Call, body: Joining) -> Response:
    """Use a one-time link: create the account or reset its password, and sign in."""
    refuse_other_sites(call.app, call.request)
    store, vault = call.engine.store, call.engine.vault
    return _signed_in(call, *await sign_ins.by_link(store, vault, body.token, body.password, body.name, body.email))


@endpoints.put("/api/me/password", Access.SIGNED_IN, documents=Account)
async def change_password(call: Call, body: PasswordChange) -> Response:
    """Change your password. Every other browser is signed out."""
    store, email = call.engine.store, call.member.email
    changed = await sign_ins.change_password(store, email, body.current_password, body.password, call.network)
    return _signed_in(call, *changed)


def _signed_in(call: Call, account: Account, cookie: str) -> Response:
    # The origin shows HTTPS even where the proxy that ends it is not a trusted one.
    secure = call.request.headers.get("origin", str(call.request.url)).startswith("https:")
    response = json_response(account)
    response.set_cookie(COOKIE, cookie, tokens.SIGN_IN_DAYS * DAY, secure=secure, httponly=True, samesite="strict")
    return response
