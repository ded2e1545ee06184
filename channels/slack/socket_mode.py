"""Socket Mode on a guarded connection. The SDK's client dials by itself, and hides why it fails."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from channels.contract import Host
from channels.slack.web_api import WebApi
from engine.base.tasks import Tasks
from engine.errors import Invalid, Upstream

CONNECT_SECONDS = 20
HEARTBEAT_SECONDS = 20
OVERLAP_SECONDS = 15
SHORTEST_LIFE = 1


class _Frame(msgspec.Struct):
    type: str = ""
    reason: str | None = None
    envelope_id: str | None = None
    payload: Any = None


class SocketMode:
    def __init__(self, host: Host, api: WebApi, app_token: str, take: Callable[[Any], Awaitable[None]]) -> None:
        self._host = host
        self._api = api
        self._app_token = app_token
        self._take = take

    async def ticket(self) -> URL:
        """The URL for one connection. It is a credential."""
        return URL((await self._api.apps_connections_open(app_token=self._app_token))["url"] or "")

    async def listen(self) -> None:
        """Slack announces the end of a connection. The next is opened while the old one still delivers."""
        tasks = Tasks()
        try:
            while True:
                opened_at, ending = time.monotonic(), asyncio.get_running_loop().create_future()
                tasks.start(self._serve(await self.ticket(), ending, tasks))
                if problem := await asyncio.shield(ending):
                    raise Upstream("slack_failed", problem)
                await asyncio.sleep(opened_at + SHORTEST_LIFE - time.monotonic())
        finally:
            await tasks.cancel()

    async def _serve(self, url: URL, ending: asyncio.Future[str | None], tasks: Tasks) -> None:
        """Sets `ending` when another connection is needed, to the problem if there is one."""
        problem: str | None = "Slack closed the Socket Mode connection before it was ready."
        try:
            async with (
                asyncio.timeout(CONNECT_SECONDS) as deadline,
                self._session(url) as session,
                session.ws_connect(url, heartbeat=HEARTBEAT_SECONDS) as socket,
            ):
                async for message in socket:
                    frame = _parse(message)
                    if frame.envelope_id:
                        tasks.start(self._answer(socket, frame))
                    elif frame.type == "hello":
                        problem = None
                        deadline.reschedule(None)
                        self._host.report(None)
                        self._host.listening()
                    elif frame.reason == "link_disabled":
                        problem = "Socket Mode is off. Turn it on in the app's settings, or remove app_token."
                        break
                    elif frame.type == "disconnect" and not ending.done():
                        ending.set_result(problem)
                        deadline.reschedule(asyncio.get_running_loop().time() + OVERLAP_SECONDS)
        except Invalid as error:
            problem = f"Slack's Socket Mode address was refused: {error.message}"
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = error if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
            problem = f"The Socket Mode connection failed: {cause}"  # Other errors spell out the URL.
        finally:
            if not ending.done():
                ending.set_result(problem)

    def _session(self, url: URL) -> aiohttp.ClientSession:
        """Only the host that an editor configured may be private."""
        as_http = url.with_scheme(url.scheme.replace("ws", "http"))
        guard = self._host.guard
        session = guard.new_session(guard.check(as_http, trusted=url.host == URL(self._api.base_url).host))
        redirects = aiohttp.TraceConfig()  # ws_connect has no switch for them.
        redirects.on_request_redirect.append(_refuse_redirect)
        redirects.freeze()
        session.trace_configs.append(redirects)
        return session

    async def _answer(self, socket: aiohttp.ClientWebSocketResponse, frame: _Frame) -> None:
        """Handle and acknowledge a frame. Slack sends again what it gets no acknowledgement for."""
        if frame.type in ("events_api", "interactive"):
            await self._take(frame.payload)
        with suppress(ConnectionError):
            await socket.send_json({"envelope_id": frame.envelope_id})


def _parse(message: aiohttp.WSMessage) -> _Frame:
    with suppress(ValueError):
        if message.type == aiohttp.WSMsgType.TEXT:
            return msgspec.convert(json.loads(message.data), _Frame)
    return _Frame()


async def _refuse_redirect(_session: object, _context: object, hop: aiohttp.TraceRequestRedirectParams) -> None:
    hop.response.close()
    raise Invalid("url_not_allowed", "It redirects.")
