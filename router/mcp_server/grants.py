"""OAuth clients and their grants. Codes and tokens are stored hashed, and each is exchanged only once."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import Connection, delete, insert, select, update

from engine.base.ids import digest, new_token
from engine.base.units import DAY
from engine.store.tables import NOW
from engine.store.tables.accounts import account_tokens
from engine.store.tables.oauth import oauth_clients as clients
from engine.store.tables.oauth import oauth_grants as grants
from router.accounts import tokens

SCOPES = ("read", "desk", "edit", "publish")
CODE_SECONDS = 300
ACCESS_SECONDS = 3600
IDLE_DAYS = 90
"""A grant ends when its client has not renewed it for so long."""
MOST_UNGRANTED_CLIENTS = 1000

Kind = Literal["code", "access", "refresh"]


class Grant(Struct, frozen=True):
    token_id: str
    client_id: str
    request: dict[str, Any]
    access_scopes: list[str] | None
    issued_at: float
    account_id: str
    label: str
    scopes: list[str]


class Issued(Struct):
    access_token: str
    refresh_token: str


def register(conn: Connection, client_id: str, registration: dict[str, Any]) -> None:
    """Anyone may register, so of the clients that nobody has let in, only the latest are kept."""
    conn.execute(insert(clients).values(id=client_id, registration=registration, created_at=NOW))
    waiting = select(clients.c.id).where(clients.c.granted_at.is_(None)).order_by(clients.c.created_at.desc())
    conn.execute(delete(clients).where(clients.c.id.in_(waiting.offset(MOST_UNGRANTED_CLIENTS))))


def registration(conn: Connection, client_id: str) -> dict[str, Any] | None:
    return conn.scalars(select(clients.c.registration).where(clients.c.id == client_id)).first()


def give(
    conn: Connection, account_id: str, client_id: str, label: str, scopes: list[str], request: dict[str, Any]
) -> str | None:
    """The authorization code, unless the client has been forgotten."""
    if not conn.execute(update(clients).where(clients.c.id == client_id).values(granted_at=NOW)).rowcount:
        return None
    ended = account_tokens.c.id.in_(select(grants.c.token_id)) & (account_tokens.c.expires_at < NOW)
    conn.execute(delete(account_tokens).where(ended))
    token_id, code = tokens.create(conn, account_id, label, scopes, 1).id, new_token("swc")
    row = {"token_id": token_id, "client_id": client_id, "request": request, "code_digest": digest(code)}
    conn.execute(insert(grants).values(**row, issued_at=NOW))
    return code


def find(conn: Connection, kind: Kind, value: str) -> Grant | None:
    own = (grants.c[name] for name in Grant.__struct_fields__[:5])
    query = select(*own, account_tokens.c.account_id, account_tokens.c.label, account_tokens.c.scopes)
    query = query.select_from(grants.join(account_tokens))
    query = query.where(grants.c[f"{kind}_digest"] == digest(value), account_tokens.c.expires_at > NOW)
    if kind != "refresh":
        query = query.where(grants.c.issued_at > NOW - (CODE_SECONDS if kind == "code" else ACCESS_SECONDS))
    row = conn.execute(query).first()
    return Grant(**row._asdict()) if row else None


def stands(conn: Connection, token_id: str) -> bool:
    """Whether the grant has not been ended. It outlasts each of its access tokens."""
    return conn.scalar(select(grants.c.token_id).where(grants.c.token_id == token_id)) is not None


def exchange(conn: Connection, kind: Kind, value: str, scopes: list[str]) -> Issued | None:
    issued = Issued(new_token("swa"), new_token("swr"))
    fresh = {"access_digest": digest(issued.access_token), "refresh_digest": digest(issued.refresh_token)}
    change = update(grants).values(**fresh, code_digest=None, access_scopes=scopes, issued_at=NOW)
    token_id = conn.scalar(change.where(grants.c[f"{kind}_digest"] == digest(value)).returning(grants.c.token_id))
    if not token_id:
        return None
    renewed = {"hint": issued.access_token[-4:], "used_at": NOW, "expires_at": NOW + IDLE_DAYS * DAY}
    conn.execute(update(account_tokens).where(account_tokens.c.id == token_id).values(renewed))
    return issued


def revoke(conn: Connection, value: str) -> None:
    """End the grant of an access or refresh token."""
    if grant := find(conn, "access", value) or find(conn, "refresh", value):
        tokens.revoke(conn, grant.account_id, grant.token_id)
