"""Who is calling `/mcp`, by a personal token or by an OAuth access token."""

from functools import partial

from engine.errors import Unauthorized
from router.accounts import team
from router.accounts.members import Access, Member
from router.http.access import authorise, bearer_token
from router.http.access_recheck import AccessRecheck
from router.http.endpoints import Call
from router.mcp_server import grants


async def identify(call: Call) -> tuple[Member, AccessRecheck]:
    """An OAuth token is good for `/mcp` alone, so it is checked here and not in `authorise`."""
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

    return member, AccessRecheck(keeps_rights)


async def _granted(call: Call, grant: grants.Grant) -> Member:
    if not await call.engine.store.lookup(grants.stands, grant.token_id):
        raise Unauthorized("unauthorized", "This grant has been revoked.")
    account = await call.engine.store.read(team.get, grant.account_id)
    return Member.of(account, grant.access_scopes or [], grant.label)


async def _personal(call: Call) -> Member:
    member = await authorise(call.app, call.request, Access.MEMBER)
    assert isinstance(member, Member)
    return member
