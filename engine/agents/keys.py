"""An agent's API keys. Only their hashes are stored."""

import base64
import os
from typing import Self

from msgspec import Struct
from pydantic import Field, model_validator
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from engine.agents import stored_agents
from engine.base.config import Config, Url
from engine.base.ids import digest, new_id, new_token
from engine.errors import NotFound
from engine.store import Vault
from engine.store.tables import NOW
from engine.store.tables.config import api_keys


def signing_key(secret: str) -> bytes:
    """What follows `whsec_` is base64, as in Standard Webhooks. Any other secret is taken as it is."""
    if not secret.startswith("whsec_"):
        return secret.encode()
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise ValueError("webhook_secret: what follows whsec_ must be base64") from None


class KeySettings(Config):
    label: str = Field("", max_length=200)
    """For your own use."""
    webhook_url: Url | None = None
    """Receives the replies to messages that are sent with `response_mode: "async"`."""
    webhook_secret: str | None = Field(None, min_length=16, max_length=200)
    """Signs those requests. Generated if left out."""
    messages_per_minute: int | None = Field(None, ge=1, le=1_000_000)
    """Counted over all sessions."""
    daily_tokens: int | None = Field(None, ge=1, le=10**12)
    """Once so many are spent, messages are refused until midnight UTC."""

    @model_validator(mode="after")
    def _usable_secret(self) -> Self:
        if self.webhook_secret:
            if not self.webhook_url:
                raise ValueError("webhook_secret: there is no webhook_url to use it for")
            signing_key(self.webhook_secret)
        return self


class Key(Struct, frozen=True):
    id: str
    agent: str
    hint: str
    """The key's last characters."""
    label: str
    webhook_url: str | None
    messages_per_minute: int | None
    daily_tokens: int | None
    created_at: float


class NewKey(Struct, omit_defaults=True):
    """Shown once."""

    id: str
    key: str
    webhook_secret: str | None = None


def create(conn: Connection, vault: Vault, agent: str, settings: KeySettings) -> NewKey:
    stored_agents.require(conn, agent)
    new = NewKey(new_id("key"), new_token("swk"))
    row = settings.model_dump(exclude={"webhook_secret"})
    if settings.webhook_url:
        if not settings.webhook_secret:
            new.webhook_secret = "whsec_" + base64.b64encode(os.urandom(32)).decode()
        secret = {"webhook_secret": settings.webhook_secret or new.webhook_secret}
        row["secrets"] = vault.seal(secret, "key", new.id, settings.webhook_url)
    row |= {"id": new.id, "agent": agent, "digest": digest(new.key), "hint": new.key[-4:], "created_at": NOW}
    conn.execute(insert(api_keys).values(row))
    return new


def by_digest(conn: Connection, key_digest: str) -> Key | None:
    return next(iter(_select(conn, api_keys.c.digest == key_digest)), None)


def of_agent(conn: Connection, agent: str) -> list[Key]:
    stored_agents.require(conn, agent)
    return _select(conn, api_keys.c.agent == agent)


def webhook(conn: Connection, vault: Vault, key_id: str) -> tuple[str, str] | None:
    """The URL and the secret, unless the key was revoked."""
    row = conn.execute(select(api_keys).where(api_keys.c.id == key_id)).first()
    if not row or not row.webhook_url:
        return None
    return row.webhook_url, vault.unseal(row.secrets, "key", key_id, row.webhook_url)["webhook_secret"]


def revoke(conn: Connection, agent: str, key_id: str) -> dict[str, str]:
    """Gives the `label` and the `hint` by which people knew it."""
    gone = delete(api_keys).filter_by(agent=agent, id=key_id).returning(*api_keys.c["label", "hint"])
    if not (row := conn.execute(gone).first()):
        raise NotFound("not_found", f"The agent {agent!r} has no key {key_id!r}.")
    return row._asdict()


def _select(conn: Connection, condition: ColumnElement[bool]) -> list[Key]:
    query = select(*(api_keys.c[field] for field in Key.__struct_fields__)).where(condition)
    return [Key(*row) for row in conn.execute(query.order_by(api_keys.c.id))]
