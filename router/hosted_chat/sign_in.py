"""An account's OAuth sign-in to an outside server. The SDK does the flow, and the database holds its state."""

import time
from functools import partial

import httpx2
import msgspec
from mcp.client.oauth import OAuthApp, RegisteredClient, ServerSettings, StoreKey, UserAuth
from sqlalchemy import Connection

from engine.base import redaction
from engine.guard import Guard
from engine.store import Spools, Store, Vault, resources
from engine.tools.mcp.sizes import bound
from router.hosted_chat.settings import OAuthValue, PersonalServer


class Values:
    """The SDK's store, for one account and server."""

    def __init__(self, store: Store, vault: Vault, owner: str, url: str) -> None:
        self._store = store
        self._vault = vault
        self._owner = owner
        self._url = url

    async def get(self, key: StoreKey, /) -> str | None:
        return await self._store.read(self._read, str(key))

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        return await self._store.configure(self._swap, str(key), expected, value, ttl)

    def _read(self, conn: Connection, name: str) -> str | None:
        found = resources.find(conn, self._vault, OAuthValue, name, self._owner)
        if not (found and found.value.value) or found.value.url != self._url or _has_expired(found.value):
            return None
        if "/tokens/" in name and (tokens := msgspec.json.decode(found.value.value).get("tokens")):
            redaction.remember({"token": tokens["access_token"]}, self._owner)
        return found.value.value

    def _swap(self, conn: Connection, name: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        if self._read(conn, name) != expected:
            return False
        for found in resources.find_all(conn, self._vault, OAuthValue, self._owner):
            if found.name == name or _has_expired(found.value):
                resources.remove(conn, OAuthValue.resource_kind, found.name, self._owner)
        if value is not None:
            stored = OAuthValue(url=self._url, expires_at=None if ttl is None else time.time() + ttl, value=value)
            resources.put(conn, self._vault, name, stored, self._owner)
        return True


def auth(
    store: Store, vault: Vault, guard: Guard, spools: Spools, owner: str, server: PersonalServer, trusted: bool
) -> UserAuth:
    client = RegisteredClient(**server.oauth_client.model_dump()) if server.oauth_client else None
    app = OAuthApp(
        "Stellwerk",
        store=Values(store, vault, owner, server.url),
        server_settings={server.url: ServerSettings(client=client)},
        http_client_factory=partial(_client, guard, spools, server.url, trusted),
    )
    return app.auth(server.url, user_id=owner)


def _client(guard: Guard, spools: Spools, url: str, trusted: bool) -> httpx2.AsyncClient:
    """The server names its authorization server. That may be a private host only if the server itself is one."""
    return guard.client2(trusted=guard.check(url, trusted=trusted), event_hooks={"response": [partial(bound, spools)]})


def _has_expired(stored: OAuthValue) -> bool:
    return stored.expires_at is not None and stored.expires_at < time.time()
