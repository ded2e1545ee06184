"""What an account stores about its tools. All are resources, and so go when the account does."""

from typing import Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema
from sqlalchemy import Connection, delete

from engine.base.config import Config, Url
from engine.errors import Conflict
from engine.store import Resource, Vault, resources
from engine.store.resources import Precondition, Stored, StoredSecrets
from engine.store.tables.config import resources as table
from engine.tools import McpServer, credentials

MOST_SERVERS = 20


class OAuthClient(Config):
    issuer: Url
    """The authorization server that gave out the id. The secret is sent to no other."""
    client_id: str = Field(min_length=1, max_length=500)
    client_secret: str | None = Field(None, max_length=2000)


class PersonalServer(McpServer):
    secret_fields = ("headers", "oauth_client")

    client_credentials: SkipJsonSchema[None] = Field(None, exclude=True)
    """Only the organisation's servers have them."""
    oauth: bool = False
    """Sign in to the server with OAuth, from the console."""
    oauth_client: OAuthClient | None = None
    """Only for a server at which clients cannot register themselves. Left out, it is kept like the headers."""

    @model_validator(mode="after")
    def _client_is_used(self) -> Self:
        if self.oauth_client and not self.oauth:
            raise ValueError("oauth_client: needs `oauth: true`")
        return self

    def with_kept(self, stored: StoredSecrets) -> Self:
        """A server without OAuth keeps no client."""
        return credentials.with_kept(self if self.oauth else self.model_copy(update={"oauth_client": None}), stored)


class Choices(Config):
    enabled: bool = True
    """Whether your chats use the server."""
    trust_marks: bool = False
    """Run without asking the tools that an outside server says only read. Stellwerk's own marks need no trust."""
    ask_always: bool = False
    """Ask also before the tools that only read, whoever says so."""
    allowed: list[str] = Field(default_factory=list, max_length=1000)
    """Tools that run without asking."""


class StoredChoices(Resource):
    """Choices as they are stored. They count only while the server's name stands for the same endpoint."""

    resource_kind = "choice of tools"

    url: str
    choices: Choices

    @property
    def endpoint(self) -> str:
        return self.url


class OAuthValue(Resource):
    """Tokens, a registration or a sign-in under way, as the SDK writes them."""

    resource_kind = "OAuth value"
    secret_fields = ("value",)

    url: str
    expires_at: float | None
    value: str | None = None

    @property
    def endpoint(self) -> str:
        return self.url


def save_server(
    conn: Connection, vault: Vault, owner: str, name: str, server: PersonalServer, precondition: Precondition
) -> Stored[PersonalServer]:
    others = [found for found in resources.find_all(conn, vault, PersonalServer, owner) if found.name != name]
    if len(others) >= MOST_SERVERS:
        raise Conflict("too_many_servers", f"An account can have {MOST_SERVERS} MCP servers. Delete one first.")
    stored = resources.save(conn, vault, name, server, precondition, owner)
    _drop_unused_sign_ins(conn, vault, owner)
    return stored


def remove_server(conn: Connection, vault: Vault, owner: str, name: str) -> None:
    resources.remove(conn, PersonalServer.resource_kind, name, owner)
    if resources.without_secrets(conn, StoredChoices, name, owner):
        resources.remove(conn, StoredChoices.resource_kind, name, owner)
    _drop_unused_sign_ins(conn, vault, owner)


def choices(conn: Connection, owner: str, server: str, endpoint: str) -> Choices:
    stored = resources.without_secrets(conn, StoredChoices, server, owner)
    return stored.choices if stored and stored.url == endpoint else Choices()


def dated_choices(conn: Connection, owner: str, server: str, endpoint: str) -> tuple[Choices, float]:
    """The choices and when they were saved, which is 0 if they never were."""
    return choices(conn, owner, server, endpoint), resources.updated_at(
        conn, StoredChoices.resource_kind, server, owner
    )


def allow(conn: Connection, vault: Vault, owner: str, server: str, endpoint: str, tool: str) -> None:
    old = choices(conn, owner, server, endpoint)
    new = old.model_copy(update={"allowed": sorted({*old.allowed, tool})})
    resources.put(conn, vault, server, StoredChoices(url=endpoint, choices=new), owner)


def _drop_unused_sign_ins(conn: Connection, vault: Vault, owner: str) -> None:
    used = [found.value.url for found in resources.find_all(conn, vault, PersonalServer, owner) if found.value.oauth]
    theirs = (table.c.kind == OAuthValue.resource_kind) & (table.c.owner == owner)
    conn.execute(delete(table).where(theirs, table.c.url.not_in(used)))
