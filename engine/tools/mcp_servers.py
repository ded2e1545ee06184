"""How MCP servers are configured: by URL through the API, or as a command in the settings file."""

from typing import ClassVar, Self

from sqlalchemy import Connection, select

from engine.base.config import Url
from engine.store import Resource, upsert
from engine.store.resources import StoredSecrets
from engine.store.tables.config import installation
from engine.tools import credentials
from engine.tools.credentials import ClientCredentials, Headers


class McpServer(Resource):
    resource_kind = "MCP server"
    secret_fields: ClassVar[tuple[str, ...]] = ("headers", "client_credentials")

    url: Url
    """The server's Streamable HTTP endpoint."""
    headers: Headers | None = None
    """Sent with each request. Left out, the stored ones are kept unless the URL changes."""
    client_credentials: ClientCredentials | None = None
    """An OAuth 2 client, whose access token is sent with each request. Left out, it is kept in the same way."""

    @property
    def endpoint(self) -> str:
        return self.url

    @property
    def addresses(self) -> list[str]:
        return [self.url, *([self.client_credentials.token_url] if self.client_credentials else [])]

    def with_kept(self, stored: StoredSecrets) -> Self:
        return credentials.with_kept(self, stored)


def declare_commands(conn: Connection, names: list[str]) -> None:
    """Note the settings file's servers by name, so that a transaction can check a draft against them."""
    row = {"name": "mcp_commands", "value": " ".join(names).encode()}
    conn.execute(upsert(conn, installation).values(row).on_conflict_do_update(index_elements=["name"], set_=row))


def declared_commands(conn: Connection) -> list[str]:
    names = conn.scalar(select(installation.c.value).where(installation.c.name == "mcp_commands"))
    return (names or b"").decode().split()
