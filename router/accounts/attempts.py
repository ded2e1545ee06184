"""Slows down the guessing of passwords. The count is in the database, so it holds across restarts and replicas."""

from sqlalchemy import Connection, bindparam, delete, insert, select

from engine.base.ids import digest
from engine.store.tables import NOW
from engine.store.tables.accounts import password_attempts as attempts
from engine.usage import Quota, Window

WINDOW_SECONDS = 900
PER_EMAIL_AND_ADDRESS = 5
PER_ADDRESS = 30
PER_EMAIL = 100
"""High enough that a few addresses cannot lock someone out."""

_MESSAGE = "Too many wrong passwords. Try again in {minutes} min."
_SAME_EMAIL, _SAME_ADDRESS = attempts.c.email_digest == bindparam("email"), attempts.c.address == bindparam("address")
_OF_BOTH = Window(attempts.c.created_at, _SAME_EMAIL, _SAME_ADDRESS)
_OF_ADDRESS = Window(attempts.c.created_at, _SAME_ADDRESS)
_OF_EMAIL = Window(attempts.c.created_at, _SAME_EMAIL)


def count(conn: Connection, email: str, address: str) -> None:
    """Called before the password is checked, so that parallel guesses count too."""
    now, email_digest = conn.execute(select(NOW)).scalar_one(), digest(email)
    for window, who, limit in (
        (_OF_BOTH, f"{email_digest} {address}", PER_EMAIL_AND_ADDRESS),
        (_OF_ADDRESS, address, PER_ADDRESS),
        (_OF_EMAIL, email_digest, PER_EMAIL),
    ):
        quota = Quota(f"passwords:{who}", limit, WINDOW_SECONDS, "too_many_attempts", _MESSAGE)
        if refusal := window.refusal(conn, quota, now, email=email_digest, address=address):
            raise refusal
    conn.execute(delete(attempts).where(attempts.c.created_at < now - WINDOW_SECONDS))
    conn.execute(insert(attempts).values(email_digest=email_digest, address=address, created_at=now))


def forget(conn: Connection, email: str) -> None:
    conn.execute(delete(attempts).where(attempts.c.email_digest == digest(email)))
