"""Serving the application until a signal ends it."""

import asyncio
import errno
import gc
import logging
import resource
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import uvicorn
import uvloop

from engine.base.allocator import return_large_blocks
from engine.errors import StartError, Unavailable
from router.accounts import links
from router.api import all_endpoints
from router.application import Application, open_application
from router.http.app import build
from router.http.connections import Connection
from router.http.urls import local_url
from router.monitoring import logs
from router.settings import Settings

log = logging.getLogger(__name__)

BACKLOG = 4096
SILENT_SECONDS = 75
"""How long a connection stays open while no request of it is being answered and nothing comes."""

OnReady = Callable[[Application, str], Awaitable[None]]


class _Uvicorn(uvicorn.Server):
    """Leaves signals to `serve`, since turns must drain before open streams are waited for."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.listening = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.listening.set()


@asynccontextmanager
async def serving(settings: Settings) -> AsyncIterator[tuple[Application, str]]:
    """Gives the application and its local URL."""
    with _listen(settings) as listener:
        async with open_application(settings) as app:
            server = _Uvicorn(_config(app))
            task = asyncio.create_task(server.serve([listener]))
            await server.listening.wait()
            try:
                yield app, local_url(settings.host, listener.getsockname()[1])
            finally:
                for accepting in server.servers:
                    accepting.close()
                for connection in list(server.server_state.connections):
                    connection.shutdown()  # One that is being answered stays until its answer is out.
                await app.drain()
                server.should_exit = True
                await task


def serve(settings: Settings, on_ready: OnReady | None = None) -> None:
    async def main() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop.set)
        async with serving(settings) as (app, url):
            gc.freeze()  # The objects made at start stay, so the collector can skip them.
            gc.set_threshold(10_000)  # Most of a turn's objects are then gone before it looks at them.
            log.info("Stellwerk is listening on %s", url)
            if on_ready:
                await on_ready(app, url)
            with suppress(Unavailable):  # The server is up, and must not end for a database outage.
                if link := await app.engine.store.read(
                    links.first_owner_url, app.engine.vault, settings.public_url or url
                ):
                    print(f"Create the owner's account, to use the console: {link}", flush=True)
            await stop.wait()
            log.info("Shutting down. Running turns have %g seconds to finish.", settings.drain_seconds)
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C ends it at once, and loses nothing.

    logs.configure(settings.log_level, settings.log_format)
    with suppress(ValueError, OSError):  # Each turn and each stream holds a socket, and the usual soft limit is 1,024.
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    return_large_blocks()
    uvloop.run(main())


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=BACKLOG)
    except OSError as error:
        cause = error.strerror
        if error.errno == errno.EADDRINUSE:
            cause = "it is in use. Stop the program that has it, or choose another port with STELLWERK_PORT."
        raise StartError(f"Cannot listen on {settings.host}, port {settings.port}: {cause}") from None


def _config(app: Application) -> uvicorn.Config:
    return uvicorn.Config(
        build(app, all_endpoints()),
        http=Connection,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(app.settings.trusted_proxies),
        forwarded_allow_ips=app.settings.trusted_proxies,
        backlog=BACKLOG,
        timeout_keep_alive=SILENT_SECONDS,
        timeout_graceful_shutdown=5,
    )
