"""What owners do: accounts, invitations, reset links and the audit log."""

from typing import TypedDict

from msgspec import Struct
from pydantic import Field

from engine.base.config import Config
from engine.desk import Person, staff
from router.accounts import audit, links, team
from router.accounts.audit import Record
from router.accounts.fields import Email
from router.accounts.links import NewLink, TeamInvitation
from router.accounts.members import Access
from router.accounts.team import Account, Role
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class RoleChange(Config):
    role: Role


class Inviting(Config):
    email: Email
    role: Role


class AuditQuery(Config):
    actor_id: str | None = Field(None, max_length=200)
    q: str | None = Field(None, max_length=200)
    """Words to find in the action, the target, a person's name or address, or the label of a token or key."""
    limit: int = Field(100, ge=1, le=1000)
    before: int | None = Field(None, ge=0, lt=2**63)
    """The `before` of the previous answer."""


class AuditPage(Struct, omit_defaults=True):
    records: list[Record]
    before: int | None = None


class AccountList(TypedDict):
    accounts: list[Account]


class TeamInvitationList(TypedDict):
    invitations: list[TeamInvitation]


@endpoints.get("/api/accounts", Access.OWN)
async def list_accounts(call: Call) -> AccountList:
    """The whole team."""
    return {"accounts": await call.engine.store.read(team.everyone)}


@endpoints.put("/api/accounts/{id}/role", Access.OWN)
async def set_role(call: Call, id: str, body: RoleChange) -> Account:
    """Change a role, at once and for the account's tokens too. `id` may be an email address."""
    account = await call.engine.store.configure(team.set_role, id, body.role)
    call.noted |= {"email": account.email, "role": account.role}
    return account


@endpoints.delete("/api/accounts/{id}", Access.OWN)
async def remove_account(call: Call, id: str) -> None:
    """Remove an account, unless it is the last owner. Its claims are released. `id` may be an email address."""
    account = await call.engine.store.configure(team.remove, id)
    call.noted["email"] = account.email
    await staff.release_all(call.engine.store, call.engine.transact, Person(account.id, account.name))


@endpoints.post("/api/accounts/{id}/reset-link", Access.OWN)
async def create_reset_link(call: Call, id: str) -> NewLink:
    """Make a one-time link that sets a new password. `id` may be an email address."""
    account = await call.engine.store.read(team.get, id)
    call.noted["email"] = account.email
    return await call.engine.store.configure(links.reset, account.id, call.member.id, call.base_url)


@endpoints.get("/api/invitations", Access.OWN)
async def list_invitations(call: Call) -> TeamInvitationList:
    """The invitations that can still be used."""
    return {"invitations": await call.engine.store.read(links.invitations)}


@endpoints.post("/api/invitations", Access.OWN)
async def invite(call: Call, body: Inviting) -> NewLink:
    """Make a one-time link that creates an account. Stellwerk sends no mail: pass the link on yourself."""
    call.noted |= {"email": body.email, "role": body.role}
    return await call.engine.store.configure(links.invite, body.email, body.role, call.member.id, call.base_url)


@endpoints.delete("/api/invitations/{id}", Access.OWN)
async def withdraw_invitation(call: Call, id: str) -> None:
    """Withdraw an invitation. Its link stops working."""
    call.noted["email"] = await call.engine.store.configure(links.withdraw, id)


@endpoints.get("/api/audit", Access.OWN)
async def read_audit_log(call: Call, query: AuditQuery) -> AuditPage:
    """Who changed what, newest first."""
    found = await call.engine.store.read(audit.records, query.limit + 1, query.before, query.actor_id, query.q)
    shown = found[: query.limit]
    return AuditPage(shown, shown[-1].number if len(found) > query.limit else None)
