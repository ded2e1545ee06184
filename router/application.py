"""One running installation: the store, the engine and the services around it."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from engine import plugins, redaction
from engine.engine import Engine
from engine.guard import Guard
from engine.key_file import open_vault
from engine.store import open_store, reserve
from router.channel_pause import Pause
from router.owner_token import owner_token
from router.services import Service
from router.settings import Settings

log = logging.getLogger(__name__)

S = TypeVar("S", bound=Service)


class Application:
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self.settings = settings
        self.engine = engine
        self.owner_token = owner_token(settings, engine.vault)
        self.pause = Pause(engine)
        self.services: dict[type, Service] = {
            module.SERVICE: module.SERVICE(self) for module in plugins.modules("router.services")
        }

    def service(self, kind: type[S]) -> S:
        service = self.services[kind]
        assert isinstance(service, kind)
        return service

    async def drain(self) -> None:
        for service in self.services.values():
            await service.drain()
        with reserve.allowed():  # A turn that could not be handed on would count as crashed.
            await self.engine.drain(self.settings.drain_seconds)


@asynccontextmanager
async def open_application(settings: Settings) -> AsyncIterator[Application]:
    async with AsyncExitStack() as stack:
        guard = Guard(settings.private_hosts)
        stack.push_async_callback(guard.close)
        store = await open_store(settings.data_dir, settings.database_url)
        stack.push_async_callback(store.close)
        vault = await open_vault(store, settings.encryption_key, settings.data_dir)
        relay = None
        if settings.redis_url and store.shared:
            from engine.relay import Relay

            relay = Relay(settings.redis_url, f"stellwerk:{vault.derive('relay')[:16]}")
            stack.push_async_callback(relay.close)
        elif settings.redis_url:
            log.warning("STELLWERK_REDIS_URL is not used: it serves replicas, and they need PostgreSQL.")
        app = Application(settings, Engine(store, vault, guard, settings, relay))
        redaction.remember({"token": app.owner_token, **{n: c.env for n, c in settings.mcp_servers.items()}})
        stack.push_async_callback(app.engine.close)
        await app.pause.start()
        with reserve.allowed():  # Only a running server lets the team delete.
            await app.engine.start()
            for service in app.services.values():
                await service.start()
                stack.push_async_callback(service.close)
        yield app
