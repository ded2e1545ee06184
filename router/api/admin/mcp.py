"""Our MCP endpoint, and the route behind its tool `ask_agent`."""

from functools import partial

from msgspec import Struct
from pydantic import Field
from starlette.responses import Response

from engine.base.config import Config, Name
from engine.base.ids import new_id
from engine.errors import Unauthorized
from engine.messages import Inbound, Origin, Receipt, Reply, built_in_channels
from router.accounts import team
from router.accounts.members import Access, Member
from router.api.services import Call
from router.http import replies
from router.http.access import authorise, bearer_token
from router.http.endpoints import LARGEST_BODY, Endpoints
from router.http.responses import error_response
from router.http.standing import Standing
from router.mcp_server import grants

endpoints = Endpoints()


class Question(Config):
    text: str = Field(pattern=r"\S")
    conversation: Name | None = None
    """That of an earlier answer of yours, to go on from there. Left out, a new one begins."""


class Answer(Struct):
    conversation: str
    receipt: Receipt
    reply: Reply | None
    """Null if the staff have the session."""


@endpoints.post("/mcp", Access.PUBLIC)
async def mcp(call: Call) -> Response:
    """MCP over Streamable HTTP. It takes a personal token or an OAuth access token, and never a cookie."""
    try:
        member, standing = await _bearer(call)
    except Unauthorized as refusal:
        response = error_response(refusal)
        metadata = f"{call.base_url}/.well-known/oauth-protected-resource/mcp"
        response.headers["WWW-Authenticate"] = f'Bearer resource_metadata="{metadata}"'
        return response
    from router.mcp_server.protocol import Exchange

    async with call.body(LARGEST_BODY, queue="/mcp") as spool:
        return Exchange(call.app.api_for(member), standing, await spool.read())


@endpoints.post("/api/agents/{name}/ask", Access.DESK, audited=False)
async def ask_agent(call: Call, name: str, body: Question) -> Answer:
    """Ask the live version, and wait for its reply. The team can read the session, on the channel `@team`."""
    member, conversation = call.member, body.conversation or new_id("ask")
    inbound = Inbound(f"{member.id}:{conversation}", body.text, user_id=member.id, user_name=member.name)
    awaited = await call.engine.follow(Origin(name, built_in_channels.TEAM, can_refuse=True), inbound)
    reply = await replies.wait_for_reply(awaited)
    return Answer(conversation, awaited.receipt, reply)


async def _bearer(call: Call) -> tuple[Member, Standing]:
    """An OAuth token is for this endpoint alone, which is why `authorise` does not know it."""
    if not (token := bearer_token(call.request)):
        raise Unauthorized("unauthorized", "Send a token in the header `Authorization: Bearer ...`, or use OAuth.")
    if grant := await call.engine.store.read(grants.find, "access", token):
        holder = partial(_granted, call, grant)
    else:
        holder = partial(_personal, call)
    member = await holder()

    async def keeps_rights() -> None:
        now = await holder()
        for right in member.rights:
            now.require(right)

    return member, Standing(keeps_rights)


async def _granted(call: Call, grant: grants.Grant) -> Member:
    if not await call.engine.store.lookup(grants.stands, grant.token_id):
        raise Unauthorized("unauthorized", "This grant has been revoked.")
    account = await call.engine.store.read(team.get, grant.account_id)
    return Member.of(account, grant.access_scopes or [], grant.label)


async def _personal(call: Call) -> Member:
    member = await authorise(call.app, call.request, Access.MEMBER)
    assert isinstance(member, Member)
    return member
