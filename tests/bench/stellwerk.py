"""Stellwerk as it is measured: the real command on its own core, on SQLite, with default settings."""

import sys

from tests.bench.programs import running
from tests.site import Process, Site


class Stellwerk(Site):
    """Use it as `async with Stellwerk(bench, model).running() as site`. `site.program` has the figures."""

    environment = Process.environment
    launcher = ()

    def __init__(self, bench, model=None, **settings):
        super().__init__(model, **{"data_dir": bench.folder(), "log_level": "warning", **settings})
        self._core = bench.server_core

    async def start(self):
        started = running(
            [*self.launcher, sys.executable, "-m", "router", "serve"], self.url, core=self._core, env=self.environment()
        )
        self.program = await self._running.enter_async_context(started)
