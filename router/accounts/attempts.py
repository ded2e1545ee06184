"""Slows down the guessing of passwords. The count is in the database, so it holds across restarts and replicas."""

import math

from sqlalchemy import Connection, delete, insert, select

from engine.base.ids import digest
from engine.errors import TooMany
from engine.store.tables import NOW
from engine.store.tables.accounts import password_attempts as attempts

WINDOW_SECONDS = 900
PER_EMAIL_AND_ADDRESS = 5
PER_ADDRESS = 30
PER_EMAIL = 100
"""High enough that a few addresses cannot lock someone out."""


def count(conn: Connection, email: str, address: str) -> None:
    """Called before the password is checked, so that parallel guesses count too."""
    conn.execute(delete(attempts).where(attempts.c.created_at < NOW - WINDOW_SECONDS))
    same_email, same_address = attempts.c.email_digest == digest(email), attempts.c.address == address
    limits = [(same_email & same_address, PER_EMAIL_AND_ADDRESS), (same_address, PER_ADDRESS), (same_email, PER_EMAIL)]
    for condition, limit in limits:
        ages = conn.scalars(select(NOW - attempts.c.created_at).where(condition)).all()
        if len(ages) >= limit:
            wait = max(1, math.ceil(WINDOW_SECONDS - max(ages)))
            message = f"Too many wrong passwords. Try again in {math.ceil(wait / 60)} min."
            raise TooMany("too_many_attempts", message, retry_after=wait)
    conn.execute(insert(attempts).values(email_digest=digest(email), address=address, created_at=NOW))


def forget(conn: Connection, email: str) -> None:
    conn.execute(delete(attempts).where(attempts.c.email_digest == digest(email)))
