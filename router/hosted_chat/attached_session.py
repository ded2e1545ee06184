"""A chat's attached session, as the default of its tools."""

import re
from dataclasses import dataclass
from typing import Any

from engine.errors import Invalid
from router.hosted_chat.listed_tool import Listed
from router.hosted_chat.servers import Server

_PARAMETERS = ("logical_session_id", "session_id")
"""A tool's names for the session, the best first. Beside the first, `session_id` means something else."""
_OURS = re.compile(r"ses_[0-9a-f]{28}")
"""Our session ids are known by their form, so that an erased or archived one never goes to an outside server."""


@dataclass(frozen=True)
class Attached:
    id: str | None = None
    server: str | None = None
    """The one server that gets the id, if it is clear which."""

    @classmethod
    def find(cls, value: str | None, servers: list[Server]) -> "Attached":
        if not value:
            return cls()
        name, _, rest = value.partition(":")
        if rest and any(server.name == name for server in servers):
            return cls(rest, name)
        if _OURS.fullmatch(value):
            return cls(value, next(server.name for server in servers if server.kind == "built_in"))
        outside = _outside(servers)
        return cls(value, outside[0] if len(outside) == 1 and not rest else None)

    @classmethod
    def require_clear(cls, value: str | None, servers: list[Server]) -> None:
        if value and not cls.find(value, servers).server and (outside := _outside(servers)):
            forms = " or ".join(f"{name}:{value}" for name in outside)
            raise Invalid("invalid_request", f"session_id: say which server it belongs to, as in {forms}")

    def belongs_to(self, server: Server) -> bool:
        return server.name == self.server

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


def _outside(servers: list[Server]) -> list[str]:
    return [server.name for server in servers if server.kind != "built_in"]
