"""Accounts and their roles. Each function is one transaction, or a part of one."""

from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection, delete, insert, select, update

from engine.base.ids import new_id
from engine.errors import Conflict, NotFound
from engine.privacy import erasure
from engine.store.tables import NOW
from engine.store.tables.accounts import account_links, account_tokens, accounts
from engine.store.tables.config import resources

Role = Literal["owner", "editor", "staff"]


class Account(Struct, frozen=True):
    id: str
    email: str
    name: str
    role: Role
    created_at: float


_ACCOUNT = select(*(accounts.c[field] for field in Account.__struct_fields__))


def everyone(conn: Connection) -> list[Account]:
    return [Account(*row) for row in conn.execute(_ACCOUNT.order_by(accounts.c.id))]


def get(conn: Connection, id_or_email: str) -> Account:
    is_it = (accounts.c.id == id_or_email) | (accounts.c.email == id_or_email.lower())
    if row := conn.execute(_ACCOUNT.where(is_it)).first():
        return Account(*row)
    raise NotFound("not_found", f"There is no account {id_or_email!r}.")


def owners(conn: Connection) -> list[str]:
    return list(conn.scalars(select(accounts.c.id).where(accounts.c.role == "owner")))


def password_hash(conn: Connection, email: str) -> str | None:
    return conn.scalars(select(accounts.c.password_hash).where(accounts.c.email == email)).first()


def create(conn: Connection, email: str, name: str, role: Role, hashed: str) -> Account:
    refuse_taken(conn, email)
    row = {"id": new_id("acct"), "email": email, "name": name, "role": role, "password_hash": hashed}
    conn.execute(insert(accounts).values(**row, created_at=NOW))
    return get(conn, email)


def refuse_taken(conn: Connection, email: str) -> None:
    if password_hash(conn, email):
        raise Conflict("email_taken", f"There is already an account for {email}.")


def rename(conn: Connection, account_id: str, name: str) -> None:
    conn.execute(update(accounts).where(accounts.c.id == account_id).values(name=name))


def set_password(conn: Connection, account_id: str, hashed: str) -> None:
    """Ends every sign-in and reset link of the account."""
    conn.execute(update(accounts).where(accounts.c.id == account_id).values(password_hash=hashed))
    tokens = account_tokens.c
    conn.execute(delete(account_tokens).where(tokens.account_id == account_id, tokens.scopes.is_(None)))
    conn.execute(delete(account_links).where(account_links.c.account_id == account_id))


def set_role(conn: Connection, id_or_email: str, role: Role) -> Account:
    account = get(conn, id_or_email)
    if role != "owner":
        _end_ownership(conn, account)
    conn.execute(update(accounts).where(accounts.c.id == account.id).values(role=role))
    return get(conn, account.id)


def remove(conn: Connection, id_or_email: str) -> Account:
    """Its tokens, its chats and its personal profiles and servers go with it."""
    account = get(conn, id_or_email)
    _end_ownership(conn, account)
    erasure.delete_chats(conn, account.id)
    conn.execute(delete(resources).where(resources.c.owner == account.id))
    conn.execute(delete(accounts).where(accounts.c.id == account.id))
    return account


def _end_ownership(conn: Connection, account: Account) -> None:
    """Refuses the last owner. The links that the account made are deleted, since they would let it back in."""
    if owners(conn) == [account.id]:
        raise Conflict("last_owner", f"{account.name} is the only owner. Make someone else an owner first.")
    conn.execute(delete(account_links).where(account_links.c.author_id == account.id))
