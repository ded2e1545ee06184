"""The servers that a member's chats can use: ours, their own and, for owners and editors, the organisation's."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Protocol

from sqlalchemy import Connection

from engine.base import plugins
from engine.base.mcp_command import Command
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import NotFound, Problem
from engine.guard import Guard
from engine.store import Spools, Store, Vault, resources
from engine.tools import AccessTokens, McpServer, Result
from router.accounts.members import Access, Member
from router.hosted_chat import settings
from router.hosted_chat.listed_tool import Listed
from router.hosted_chat.settings import Choices, PersonalServer
from router.http.in_process import Api, Json

if TYPE_CHECKING:
    from engine.tools.mcp.connection import Connection as McpConnection
    from router.hosted_chat.remote import Remote

log = logging.getLogger(__name__)

Kind = Literal["built_in", "personal", "organisation"]

LISTING_SECONDS = 15
"""How long a turn waits for a server's tools before it goes without them."""


class OwnServer(Protocol):
    """Stellwerk's own MCP server."""

    name: str

    def definitions(self, member: Member) -> list[Json]: ...

    def require_rights(self, member: Member, tool: str) -> None: ...

    def is_always_asked(self, tool: str) -> bool: ...

    async def preview(self, api: Api, name: str, arguments: Json) -> Json: ...

    async def call(self, api: Api, name: str, arguments: Json) -> Json: ...

    def read(self, uri: str) -> Json: ...


@dataclass(frozen=True)
class Server(ABC):
    """An MCP server, as one member reaches it."""

    name: str
    kind: Kind
    endpoint: str
    choices: Choices
    api: Api

    @abstractmethod
    async def tools(self, *, fresh: bool = False) -> list[Listed]: ...

    @abstractmethod
    async def tool(self, name: str) -> Listed | None: ...

    async def preview(self, name: str, arguments: Json) -> Json:
        """What a call would do, beyond what its arguments say. MCP has no way to ask an outside server that."""
        return {}

    @abstractmethod
    async def call(self, name: str, arguments: Json) -> Result:
        """`data` is the result as MCP sends it, if one came."""

    @abstractmethod
    async def read(self, uri: str) -> Json: ...


@dataclass(frozen=True)
class BuiltIn(Server):
    """Our own MCP server, which is called without HTTP."""

    own: OwnServer

    @cached_property
    def _listed(self) -> list[Listed]:
        described = self.own.definitions(self.api.member)
        return [Listed.of(tool, always_asked=self.own.is_always_asked(tool["name"])) for tool in described]

    async def tools(self, *, fresh: bool = False) -> list[Listed]:
        return self._listed

    async def tool(self, name: str) -> Listed | None:
        return next((tool for tool in self._listed if tool.name == name), None)

    async def preview(self, name: str, arguments: Json) -> Json:
        return await self.own.preview(self.api, name, arguments)

    async def call(self, name: str, arguments: Json) -> Result:
        whole = await self.own.call(self.api, name, arguments)
        return Result("".join(block["text"] for block in whole["content"]), whole.get("isError", False), data=whole)

    async def read(self, uri: str) -> Json:
        return self.own.read(uri)


@dataclass(frozen=True)
class Outside(Server):
    servers: "Servers"
    target: Command | McpServer

    async def connection(self) -> "McpConnection":
        await plugins.load("router.hosted_chat.remote", "jsonschema")
        member = self.api.member
        return self.servers.remote.connection(member.id, self.name, self.target, member.is_trusted)

    async def tools(self, *, fresh: bool = False) -> list[Listed]:
        return [_listed(tool) for tool in (await (await self.connection()).tools(fresh=fresh)).values()]

    async def tool(self, name: str) -> Listed | None:
        found = (await (await self.connection()).tools()).get(name)
        return _listed(found) if found else None

    async def call(self, name: str, arguments: Json) -> Result:
        return await (await self.connection()).call(name, arguments)

    async def read(self, uri: str) -> Json:
        connection = await self.connection()
        from router.hosted_chat import remote

        return await remote.read(connection, uri)


class Servers(Service):
    def __init__(
        self,
        store: Store,
        vault: Vault,
        guard: Guard,
        tokens: AccessTokens,
        spools: Spools,
        commands: dict[str, Command],
        own: OwnServer,
        api_for: Callable[[Member], Api],
    ) -> None:
        """`commands` are the servers that the settings file declares."""
        self.store = store
        self.vault = vault
        self._guard = guard
        self._tokens = tokens
        self._spools = spools
        self._commands = commands
        self._own = own
        self._api_for = api_for
        self._tasks = Tasks()

    async def close(self) -> None:
        await self._tasks.cancel()

    @cached_property
    def remote(self) -> "Remote":
        from router.hosted_chat.remote import Remote

        return Remote(self.store, self.vault, self._guard, self._tokens, self._spools, self._tasks)

    def forget(self, owner: str, name: str) -> None:
        if "remote" in vars(self):  # Otherwise there is no connection, and the SDK stays unloaded.
            self.remote.forget(owner, name)

    def require_rights(self, member: Member, server: str, tool: str) -> None:
        """A token cannot approve a tool of our own server that it could not call."""
        if server == self._own.name:
            self._own.require_rights(member, tool)

    async def all(self, member: Member) -> list[Server]:
        return await self.store.lookup(self._find, member)

    async def get(self, member: Member, name: str) -> Server:
        if server := next((server for server in await self.all(member) if server.name == name), None):
            return server
        raise NotFound("not_found", f"Your chats have no MCP server named {name!r}.")

    async def reachable(self, member: Member) -> list[tuple[Server, list[Listed] | None]]:
        """The servers that are switched on, each with its tools, or with None if it does not answer."""
        servers = [server for server in await self.all(member) if server.choices.enabled]
        return list(zip(servers, await asyncio.gather(*map(_tools_in_time, servers)), strict=True))

    def _find(self, conn: Connection, member: Member) -> list[Server]:
        api, ours = self._api_for(member), self._own.name
        found: dict[str, tuple[Kind, Command | McpServer]] = {}
        if Access.EDIT in member.rights:
            shared = {server.name: server.value for server in resources.find_all(conn, self.vault, McpServer)}
            found = {name: ("organisation", target) for name, target in (shared | self._commands).items()}
        for own in resources.find_all(conn, self.vault, PersonalServer, member.id):
            found[own.name] = "personal", own.value
        found.pop(ours, None)
        servers: list[Server] = [
            BuiltIn(ours, "built_in", "", settings.choices(conn, member.id, ours, ""), api, self._own)
        ]
        for name, (kind, target) in found.items():
            endpoint = target.url if isinstance(target, McpServer) else "command"
            choices = settings.choices(conn, member.id, name, endpoint)
            servers.append(Outside(name, kind, endpoint, choices, api, self, target))
        return servers


def _listed(tool: Any) -> Listed:
    return Listed.of(tool.model_dump(mode="json", by_alias=True, exclude_none=True))


async def _tools_in_time(server: Server) -> list[Listed] | None:
    try:
        return await asyncio.wait_for(server.tools(), LISTING_SECONDS)
    except (Problem, TimeoutError) as error:
        log.info("A chat goes without the tools of %s: %s", server.name, error)
        return None
