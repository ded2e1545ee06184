"""What all stand-ins share."""

import asyncio

from aiohttp import web

WAIT_SECONDS = 60


class StandIn:
    """An aiohttp server on a free loopback port. A request that breaks the service's rules fails the test."""

    def __init__(self):
        self.app = web.Application(client_max_size=64 << 20)
        self.violations = []
        self._changed = asyncio.Event()

    async def __aenter__(self):
        self._runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, kind, *_):
        await self._runner.cleanup()
        assert kind or not self.violations, self.violations

    def changed(self):
        """Wake those who wait in `until`."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition):
        """Wait until `condition()` holds of what this server has seen, and give its value."""
        async with asyncio.timeout(WAIT_SECONDS):
            while not (value := condition()):
                await self._changed.wait()
        return value
