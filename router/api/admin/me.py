"""The caller's own account and personal tokens."""

from typing import Literal, TypedDict

from msgspec import Struct
from pydantic import Field

from engine.base.config import Config
from router.accounts import team, tokens
from router.accounts.fields import Label
from router.accounts.members import Access
from router.accounts.team import Role
from router.accounts.tokens import NewToken, Token
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class Me(Struct):
    id: str
    name: str
    email: str | None
    role: Role
    rights: list[Access]
    public_url: str | None
    """The installation's setting."""


class Naming(Config):
    name: Label


class TokenSettings(Config):
    label: Label
    scopes: list[Literal["read", "desk", "chat", "edit", "publish", "own"]] = Field(min_length=1)
    """Rights of your role. None of them includes another."""
    days: int | None = Field(90, ge=1, le=3650)
    """How long it lasts. Null is for ever."""


class TokenList(TypedDict):
    tokens: list[Token]


@endpoints.get("/api/me", Access.MEMBER)
async def get_me(call: Call) -> Me:
    """Who the caller is, and what they may do."""
    member = call.member
    usable = member.rights if call.app.settings.hosted_chat else member.rights - {Access.CHAT}
    rights = [access for access in Access if access in usable]
    return Me(member.id, member.name, member.email, member.role, rights, call.app.settings.public_url)


@endpoints.put("/api/me", Access.SIGNED_IN)
async def rename_me(call: Call, body: Naming) -> None:
    """Change your name. The team and the Open API see it on your staff messages."""
    await call.engine.store.configure(team.rename, call.member.id, body.name)
    call.noted["name"] = body.name


@endpoints.get("/api/me/tokens", Access.SIGNED_IN)
async def list_tokens(call: Call) -> TokenList:
    """Your personal tokens, without their values."""
    return {"tokens": await call.engine.store.read(tokens.personal, call.member.id)}


@endpoints.post("/api/me/tokens", Access.SIGNED_IN)
async def create_token(call: Call, body: TokenSettings) -> NewToken:
    """Make a personal token. It is shown this once."""
    scopes: list[str] = list(dict.fromkeys(body.scopes))
    for scope in scopes:
        call.member.require(Access(scope))
    call.noted |= {"label": body.label, "scopes": scopes}
    return await call.engine.store.configure(tokens.create, call.member.id, body.label, scopes, body.days)


@endpoints.delete("/api/me/tokens/{id}", Access.SIGNED_IN)
async def revoke_token(call: Call, id: str) -> None:
    """Revoke a token. It is refused from the next request on."""
    call.noted |= await call.engine.store.configure(tokens.revoke, call.member.id, id)
