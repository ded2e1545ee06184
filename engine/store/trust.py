"""Whether an account is an owner or editor today, and so may use what the organisation has."""

from sqlalchemy import Connection, select

from engine.store.resources import ORGANISATION
from engine.store.tables.accounts import accounts

OWNER_TOKEN = "owner_token"
"""The owner token has chats and personal resources under this id, but no account."""
TRUSTED_ROLES = ("owner", "editor")


def is_trusted(conn: Connection, owner: str) -> bool:
    """Only a trusted owner's URLs may reach the private hosts, and only its chats the organisation's profiles."""
    if owner in (ORGANISATION, OWNER_TOKEN):
        return True
    return conn.scalar(select(accounts.c.role).where(accounts.c.id == owner)) in TRUSTED_ROLES
