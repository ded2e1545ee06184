"""Stand-ins under fixed names, for URLs that are stored. While they run, this process reaches no other host."""

import socket
from contextlib import AsyncExitStack, asynccontextmanager
from unittest.mock import patch

import aiohttp

from tests.channels.platforms.telegram import Telegram
from tests.site import Site
from tests.standins.model import Model, calling
from tests.standins.receiver import Receiver
from tests.standins.shop_api import ShopApi

NAMES = ("model.test", "telegram.test", "shop.test", "receiver.test")


class Outside:
    def __init__(self):
        self.model, self.telegram, self.shop, self.receiver = Model(), Telegram(), ShopApi(), Receiver()
        self.model.script = calling
        self.servers = dict(zip(NAMES, (self.model, self.telegram.server, self.shop, self.receiver), strict=True))
        self._own_ports = set()

    def site(self, **settings):
        site = Site(self.model, private_hosts=",".join(NAMES), **settings)
        self._own_ports.add(site.port)
        return site

    async def resolve(self, host, port, traces=None):
        """aiohttp asks this before each connection, for an address too."""
        if host in self.servers:
            port = self.servers[host].port
        elif not (host == "127.0.0.1" and port in self._own_ports):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [{"hostname": host, "host": "127.0.0.1", "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]


@asynccontextmanager
async def standing_in():
    outside = Outside()
    async with AsyncExitStack() as stack:
        stack.enter_context(patch.object(aiohttp.TCPConnector, "_resolve_host", outside.resolve))
        for name, server in outside.servers.items():
            await stack.enter_async_context(server)
            server.url = f"http://{name}"
        yield outside
