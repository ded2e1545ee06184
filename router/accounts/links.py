"""One-time links: the first owner's, invitations and password resets."""

from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection, delete, insert, select

from engine.base.ids import digest, new_id, new_token, same_secret
from engine.base.units import DAY
from engine.errors import Invalid, NotFound
from engine.store import Vault
from engine.store.tables import NOW
from engine.store.tables.accounts import account_links as links
from router.accounts import attempts, team, tokens
from router.accounts.team import Account, Role

INVITATION_DAYS = 7
RESET_DAYS = 1


class Link(Struct):
    purpose: Literal["first_owner", "invitation", "reset"]
    role: Role
    email: str | None


class TeamInvitation(Struct):
    id: str
    email: str
    role: Role
    expires_at: float


class NewLink(Struct):
    """Shown once."""

    id: str
    url: str
    expires_at: float


def first_owner_url(conn: Connection, vault: Vault, base_url: str) -> str | None:
    """None once there is an owner. Until then, every start and every replica gives the same link."""
    return None if team.owners(conn) else _url(base_url, _first_owner_token(vault))


def invite(conn: Connection, email: str, role: Role, author_id: str, base_url: str) -> NewLink:
    """Replaces an earlier invitation of that address."""
    team.refuse_taken(conn, email)
    conn.execute(delete(links).where(links.c.email == email))
    return _add(conn, base_url, INVITATION_DAYS, email=email, role=role, author_id=author_id)


def reset(conn: Connection, account_id: str, author_id: str, base_url: str) -> NewLink:
    """Replaces an earlier reset link. The password holds until the link is used."""
    conn.execute(delete(links).where(links.c.account_id == account_id))
    return _add(conn, base_url, RESET_DAYS, account_id=account_id, author_id=author_id)


def invitations(conn: Connection) -> list[TeamInvitation]:
    query = select(*(links.c[field] for field in TeamInvitation.__struct_fields__))
    query = query.where(links.c.role.is_not(None), links.c.expires_at > NOW).order_by(links.c.id)
    return [TeamInvitation(*row) for row in conn.execute(query)]


def withdraw(conn: Connection, link_id: str) -> str | None:
    """Gives the address that was invited."""
    if not (row := conn.execute(delete(links).where(links.c.id == link_id).returning(links.c.email)).first()):
        raise NotFound("not_found", f"There is no invitation {link_id!r}.")
    email: str | None = row.email
    return email


def inspect(conn: Connection, vault: Vault, token: str) -> Link:
    if same_secret(token, _first_owner_token(vault)) and not team.owners(conn):
        return Link("first_owner", "owner", None)
    row = conn.execute(select(links).where(links.c.digest == digest(token), links.c.expires_at > NOW)).first()
    if row is None:
        raise NotFound("link_spent", "This link was used, withdrawn or has expired. Ask an owner for a new one.")
    if row.account_id is None:
        return Link("invitation", row.role, row.email)
    account = team.get(conn, row.account_id)
    return Link("reset", account.role, account.email)


def redeem(
    conn: Connection, vault: Vault, token: str, hashed: str, name: str | None, email: str | None
) -> tuple[Account, str]:
    """Create the account or set its password, and sign it in. Gives the cookie too."""
    link = inspect(conn, vault, token)
    if not (email := link.email or email):
        raise Invalid("invalid_request", "email: the first owner needs one")
    if link.purpose == "reset":
        account = team.get(conn, email)
        team.set_password(conn, account.id, hashed)
        tokens.revoke_all(conn, account.id)  # Whoever had the old password may have made some.
        attempts.forget(conn, email)
    elif name:
        account = team.create(conn, email, name, link.role, hashed)
        conn.execute(delete(links).where(links.c.email == email))
    else:
        raise Invalid("invalid_request", "name: a new account needs one")
    return account, tokens.sign_in(conn, account.id)


def _first_owner_token(vault: Vault) -> str:
    return "swl_" + vault.derive("first owner")[:32]


def _url(base_url: str, token: str) -> str:
    """Browsers keep a fragment to themselves, so the token is in no proxy's log."""
    return f"{base_url}/#/join/{token}"


def _add(conn: Connection, base_url: str, days: int, **row: str) -> NewLink:
    conn.execute(delete(links).where(links.c.expires_at < NOW))
    link_id, token = new_id("link"), new_token("swl")
    statement = insert(links).values(**row, id=link_id, digest=digest(token), expires_at=NOW + days * DAY)
    return NewLink(link_id, _url(base_url, token), conn.execute(statement.returning(links.c.expires_at)).scalar_one())
