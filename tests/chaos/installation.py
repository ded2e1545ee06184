"""The servers of a run, and the ways to break them."""

import asyncio
import signal
import sys
from contextlib import asynccontextmanager

from engine.sessions.work import LEASE_SECONDS
from tests.chaos.server import SHORT_LEASE
from tests.site import Process


class Replica(Process):
    """Like a supervisor, it starts the process again if that finds the database down."""

    def __init__(self, model, without, folder, **settings):
        super().__init__(model, drain_seconds=20, **settings)
        self._command = ["tests.chaos.server", without] if without else ["router"]
        self._lease = SHORT_LEASE if without == "fencing" else LEASE_SECONDS
        self.log_file = folder / f"replica-{self.port}.log"
        self.busy = False
        """With a fault."""

    async def start(self):
        while True:
            with self.log_file.open("ab") as log:
                begins = log.tell()
                self.process = await asyncio.create_subprocess_exec(
                    sys.executable, "-m", *self._command, "serve", env=self.environment(), stdout=log, stderr=log
                )
            while self.process.returncode is None:
                if b"is listening on" in self.log_file.read_bytes()[begins:]:
                    return
                await asyncio.sleep(0.1)
            said = self.log_file.read_bytes()[begins:].decode()
            assert "stellwerk: The database " in said, said

    async def crash(self):
        await self.kill()
        await self.start()

    async def pause(self):
        """For longer than its leases."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(self._lease * 1.4 + 0.5)
        finally:
            assert self.process.returncode is None, f"It ended with {self.process.returncode}."
            self.process.send_signal(signal.SIGCONT)

    async def close(self):
        for client in self._clients:
            await client.aclose()
        if self.process and self.process.returncode is None:
            await self.kill()

    async def _ended(self):
        await self.process.wait()


@asynccontextmanager
async def down(server):
    """PostgreSQL or Redis, ended as by a crash."""
    await asyncio.to_thread(server.stop)
    try:
        yield
    finally:
        await asyncio.to_thread(server.start)
