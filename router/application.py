"""One running installation: the engine, and the services around it in the order in which they start."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection
from starlette.routing import Route

from channels.api.webhooks import Webhooks
from engine.base import redaction
from engine.base.service import Service
from engine.engine import Engine
from engine.guard import Guard
from engine.messages import Attachment, Origin, built_in_channels
from engine.sessions import Change, Session, Work
from engine.store import Store, Vault, open_store, reserve
from engine.store.key_file import open_vault
from engine.turns import Offer
from engine.usage import Quota
from router.accounts.members import Member
from router.accounts.owner_token import owner_token
from router.alerts.poster import Alerts
from router.alerts.targets import AlertWebhooks
from router.api import all_endpoints
from router.hosted_chat.offer import add_tools
from router.hosted_chat.servers import Servers
from router.http.in_process import Api, admin_routes
from router.mcp_server.tools import TOOLS
from router.monitoring.metrics import Metrics
from router.monitoring.storage import Storage
from router.routing.answer_queue import AnswerQueue
from router.routing.channels import Channels
from router.routing.cleanup import ChannelCleanup
from router.routing.origins import origin_of
from router.routing.outbox import Outbox
from router.routing.previews import Previews
from router.routing.running_channel import RunningChannel
from router.settings import Settings
from router.visitors.streams import Streams

if TYPE_CHECKING:
    from engine.live.relay import Relay

log = logging.getLogger(__name__)


class Application:
    """The engine knows it as its `Surroundings`, and the routes as their `Services`."""

    def __init__(self, settings: Settings, store: Store, vault: Vault, guard: Guard, relay: "Relay | None") -> None:
        self.settings = settings
        self.owner_token = owner_token(settings, vault)
        self.engine = engine = Engine(store, vault, guard, settings, self, relay)

        webhooks = {
            built_in_channels.API: Webhooks(store, vault, guard),
            built_in_channels.ALERTS: AlertWebhooks(store, vault, guard),
        }
        run_channel = partial(
            RunningChannel, store, vault, guard, relay, engine.pause, engine.runner, engine.receive, settings.public_url
        )
        self.channels = Channels(store, vault, guard, run_channel)
        self.channel_cleanup = ChannelCleanup(store)
        self.previews = Previews(store, engine.live, self.channels)
        self.outbox = Outbox(store, engine.spools, engine.pause, self.channels, self.previews, webhooks)
        self.answer_queue = AnswerQueue(store, engine.transact, engine.runner, engine.pause)
        self.alerts = Alerts(store, vault, self.channels, self.outbox, settings.public_url)
        self.storage = Storage(store, settings.data_dir)
        self.chat_servers = Servers(
            store, vault, guard, engine.access_tokens, engine.spools, settings.mcp_servers, TOOLS, self.api_for
        )
        self.metrics = Metrics()
        self.streams = Streams()

        self.services: list[Service] = [
            self.chat_servers,
            self.channel_cleanup,  # It asks for a round of catching up, which the channels then begin.
            self.channels,
            self.outbox,
            self.previews,
            self.answer_queue,
            self.alerts,
            self.storage,
        ]

    def deliver(self, session_id: str) -> None:
        self.outbox.deliver(session_id)

    def preview(self, change: Change) -> None:
        self.previews.follow(change)

    def count(self, change: Change) -> None:
        self.metrics.count(change)

    def origin_of(self, conn: Connection, session: Session) -> Origin | None:
        return origin_of(conn, session)

    async def download(self, channel: str, attachment: Attachment) -> AsyncIterator[bytes]:
        return await self.channels.download(channel, attachment)

    async def upload_quotas(self, channel: str, sender: str) -> list[Quota]:
        return await self.channels.upload_quotas(channel, sender)

    async def has_own_staff(self, channel: str) -> bool:
        return await self.channels.has_own_staff(channel)

    async def add_chat_tools(self, work: Work, offer: Offer) -> Offer:
        return await add_tools(self.chat_servers, work, offer)

    def api_for(self, member: Member) -> Api:
        return Api(self, self._admin_routes, member)

    async def drain(self) -> None:
        await self.channels.stop_listening()
        with reserve.allowed():  # A turn that could not be handed on would count as crashed.
            await self.engine.drain(self.settings.drain_seconds)

    @cached_property
    def _admin_routes(self) -> list[Route]:
        return admin_routes(all_endpoints())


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
            from engine.live.relay import Relay

            relay = Relay(settings.redis_url, f"stellwerk:{vault.derive('relay')[:16]}")
            stack.push_async_callback(relay.close)
        elif settings.redis_url:
            log.warning("STELLWERK_REDIS_URL is not used: it serves replicas, and they need PostgreSQL.")
        app = Application(settings, store, vault, guard, relay)
        redaction.remember({"token": app.owner_token, **{n: c.env for n, c in settings.mcp_servers.items()}})
        stack.push_async_callback(app.engine.close)
        with reserve.allowed():  # Only a running server lets the team delete.
            await app.engine.start()
            for service in app.services:
                await service.start(app.engine.tasks)
                stack.push_async_callback(service.close)
        yield app
