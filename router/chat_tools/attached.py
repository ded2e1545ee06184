"""A chat's attached session, as the default of its tools."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from engine.tables.sessions import sessions
from router.chat_tools.listed import Listed
from router.chat_tools.servers import Server

_PARAMETERS = ("logical_session_id", "session_id")
"""A tool that has both means something else by the second, such as a terminal."""


@dataclass(frozen=True)
class Attached:
    id: str | None = None
    is_ours: bool = False
    server: str | None = None
    """Named in front of the id, as in `shell:s_123`."""

    @classmethod
    def find(cls, conn: Connection, value: str | None, servers: list[Server]) -> "Attached":
        name, _, rest = (value or "").partition(":")
        if rest and any(server.name == name for server in servers):
            return cls(rest, server=name)
        ours = select(sessions.c.id).where(sessions.c.id == value, sessions.c.agent.is_not(None))
        return cls(value, bool(value and conn.scalar(ours)))

    def belongs_to(self, server: Server) -> bool:
        if self.server:
            return server.name == self.server
        return bool(self.id) and self.is_ours == (server.kind == "built_in")

    def schema(self, server: Server, tool: Listed) -> dict[str, Any]:
        """The tool's parameters, of which the session is then optional."""
        name, required = session_parameter(tool), tool.parameters.get("required")
        if not (self.belongs_to(server) and required):
            return tool.parameters
        return {**tool.parameters, "required": [other for other in required if other != name]}

    def fill(self, server: Server, tool: Listed, arguments: dict[str, Any]) -> dict[str, Any]:
        name = session_parameter(tool)
        if name and self.belongs_to(server) and arguments.get(name) in (None, ""):
            return {**arguments, name: self.id}
        return arguments


def session_parameter(tool: Listed) -> str | None:
    return next((name for name in _PARAMETERS if name in tool.parameters["properties"]), None)
