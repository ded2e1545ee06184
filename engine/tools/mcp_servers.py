"""How MCP servers are configured: by URL through the API, or as a command in the settings file."""

from typing import Annotated, ClassVar

from pydantic import StringConstraints
from sqlalchemy import Connection, select

from engine.base.config import HeaderValue, Url, worded
from engine.store import Resource, upsert
from engine.store.tables.config import installation

HeaderName = Annotated[
    str,
    StringConstraints(
        pattern=worded(r"^[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}$", "must be a header's name, without a colon or spaces")
    ),
]


class McpServer(Resource):
    resource_kind = "MCP server"
    secret_fields: ClassVar[tuple[str, ...]] = ("headers",)

    url: Url
    """The server's Streamable HTTP endpoint."""
    headers: dict[HeaderName, HeaderValue] | None = None
    """Sent with each request. Left out, the stored ones are kept unless the URL changes."""

    @property
    def endpoint(self) -> str:
        return self.url


def declare_commands(conn: Connection, names: list[str]) -> None:
    """Note the settings file's servers by name, so that a transaction can check a draft against them."""
    row = {"name": "mcp_commands", "value": " ".join(names).encode()}
    conn.execute(upsert(conn, installation).values(row).on_conflict_do_update(index_elements=["name"], set_=row))


def declared_commands(conn: Connection) -> list[str]:
    names = conn.scalar(select(installation.c.value).where(installation.c.name == "mcp_commands"))
    return (names or b"").decode().split()
