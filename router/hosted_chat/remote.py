"""The connections to outside servers. Each account has its own, so that no state of a server is shared between two."""

import asyncio
import time
from dataclasses import dataclass
from typing import Any

from engine.base.mcp_command import Command
from engine.base.tasks import Tasks
from engine.errors import Upstream
from engine.guard import Guard
from engine.store import Spools, Store, Vault
from engine.tools import AccessTokens, McpServer
from engine.tools.mcp.connection import Connection
from engine.tools.mcp.link import CONNECT_SECONDS, Manner, describe
from router.hosted_chat import sign_in
from router.hosted_chat.settings import PersonalServer

IDLE_SECONDS = 3600


@dataclass
class _Held:
    connection: Connection
    made_for: tuple[Command | McpServer, bool]
    used_at: float = 0


class Remote:
    def __init__(
        self, store: Store, vault: Vault, guard: Guard, tokens: AccessTokens, spools: Spools, tasks: Tasks
    ) -> None:
        self._store = store
        self._vault = vault
        self._guard = guard
        self._tokens = tokens
        self._spools = spools
        self._tasks = tasks
        self._held: dict[tuple[str, str], _Held] = {}
        tasks.every(IDLE_SECONDS / 6, self._close_idle)

    def connection(self, owner: str, name: str, target: Command | McpServer, trusted: bool) -> Connection:
        held = self._held.get((owner, name))
        if not held or held.made_for != (target, trusted):
            self.forget(owner, name)
            auth = None
            if isinstance(target, PersonalServer) and target.oauth:
                auth = sign_in.auth(self._store, self._vault, self._guard, self._spools, owner, target, trusted)
            connection = Connection(
                name, self._guard, self._tokens, self._spools, self._tasks, Manner(trusted, auth, shows_apps=True)
            )
            connection.point_at(target)
            held = self._held[owner, name] = _Held(connection, (target, trusted))
        held.used_at = time.monotonic()
        return held.connection

    def forget(self, owner: str, name: str) -> None:
        if held := self._held.pop((owner, name), None):
            held.connection.point_at(None)

    async def _close_idle(self) -> None:
        for key in [key for key, held in self._held.items() if held.used_at + IDLE_SECONDS < time.monotonic()]:
            self.forget(*key)


async def read(connection: Connection, uri: str) -> dict[str, Any]:
    try:
        async with asyncio.timeout(CONNECT_SECONDS), connection.client() as client:
            return (await client.read_resource(uri)).model_dump(mode="json", by_alias=True, exclude_none=True)
    except Exception as error:
        message = f"The MCP server {connection.name!r} did not give {uri[:200]}: {describe(error)}"
        raise Upstream("mcp_unreachable", message) from None
