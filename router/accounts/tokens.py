"""An account's personal tokens and sign-ins. Only their hashes are stored."""

from msgspec import Struct
from sqlalchemy import Connection, delete, insert, select, update

from engine.base.ids import digest, new_id, new_token
from engine.base.units import DAY
from engine.errors import Conflict, NotFound
from engine.store.tables import NOW
from engine.store.tables.accounts import account_tokens as tokens
from router.accounts import team
from router.accounts.team import Account

SIGN_IN_DAYS = 30
MOST_TOKENS = 100


class Token(Struct, frozen=True):
    id: str
    hint: str
    """The token's last characters."""
    label: str
    scopes: list[str] | None
    created_at: float
    used_at: float | None
    """To the hour."""
    expires_at: float | None


class NewToken(Struct):
    """Shown once."""

    id: str
    token: str


_COLUMNS = [tokens.c[field] for field in Token.__struct_fields__]


def sign_in(conn: Connection, account_id: str) -> str:
    """Begin a sign-in, and give the value of the browser's cookie."""
    conn.execute(delete(tokens).where(tokens.c.scopes.is_(None), tokens.c.expires_at < NOW))
    return _add(conn, account_id, "sws", "", None, SIGN_IN_DAYS).token


def sign_out(conn: Connection, cookie: str) -> None:
    conn.execute(delete(tokens).where(tokens.c.digest == digest(cookie), tokens.c.scopes.is_(None)))


def create(conn: Connection, account_id: str, label: str, scopes: list[str], days: int | None) -> NewToken:
    if len(personal(conn, account_id)) >= MOST_TOKENS:
        raise Conflict("too_many_tokens", f"An account can have {MOST_TOKENS} tokens. Revoke one first.")
    return _add(conn, account_id, "swp", label, scopes, days)


def personal(conn: Connection, account_id: str) -> list[Token]:
    query = select(*_COLUMNS).where(tokens.c.account_id == account_id, tokens.c.scopes.is_not(None))
    return [Token(*row) for row in conn.execute(query.order_by(tokens.c.id))]


def holder(conn: Connection, token_digest: str) -> tuple[Account, Token] | None:
    row = conn.execute(select(tokens.c.account_id, *_COLUMNS).where(tokens.c.digest == token_digest)).first()
    return (team.get(conn, row[0]), Token(*row[1:])) if row else None


def mark_used(conn: Connection, token_id: str) -> None:
    conn.execute(update(tokens).where(tokens.c.id == token_id).values(used_at=NOW))


def revoke(conn: Connection, account_id: str, token_id: str) -> dict[str, str]:
    """Gives the `label` and the `hint` by which people knew it."""
    gone = delete(tokens).filter_by(account_id=account_id, id=token_id).returning(*tokens.c["label", "hint"])
    if not (row := conn.execute(gone).first()):
        raise NotFound("not_found", f"You have no token {token_id!r}.")
    return row._asdict()


def revoke_all(conn: Connection, account_id: str) -> None:
    conn.execute(delete(tokens).where(tokens.c.account_id == account_id))


def _add(
    conn: Connection, account_id: str, prefix: str, label: str, scopes: list[str] | None, days: int | None
) -> NewToken:
    new = NewToken(new_id("tok"), new_token(prefix))
    row = {"id": new.id, "account_id": account_id, "digest": digest(new.token), "hint": new.token[-4:]}
    expires_at = NOW + days * DAY if days else None
    conn.execute(insert(tokens).values(**row, label=label, scopes=scopes, created_at=NOW, expires_at=expires_at))
    return new
