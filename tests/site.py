"""A running Stellwerk as its users see it, in this process or in one of its own."""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from httpx_aiohttp import AiohttpTransport

from engine.guard import unused_tls_context
from router.server import serving
from router.settings import Settings
from tests.programs import free_port
from tests.standins.base import WAIT_SECONDS

ROOT = Path(__file__).parent.parent
ADMIN_TOKEN = "test-owner-token-0123456789"
ENCRYPTION_KEY = "dGVzdC1rZXktdGVzdC1rZXktdGVzdC1rZXktdGVzdCE="


def ok(response, status=200):
    """The JSON body of a response that must have this status."""
    assert response.status_code == status, response.text
    return response.json()


def refused(response, status, code):
    """The message of an error that must have this status and code."""
    error = ok(response, status)["error"]
    assert error["code"] == code, error
    return error["message"]


async def until(probe):
    """Ask the server until the answer is true, for state that has no event. Gives that answer."""
    async with asyncio.timeout(WAIT_SECONDS):
        while not (value := await probe()):
            await asyncio.sleep(0.02)
    return value


@dataclass
class Event:
    name: str
    data: dict
    id: int | None


class Events:
    """Reads server-sent events."""

    def __init__(self, response):
        self.response = response
        self.seen = []
        self._lines = response.aiter_lines()

    async def next(self, *names):
        """The next event, or the next with one of these names. None at the end of the stream."""
        fields = {}
        async with asyncio.timeout(WAIT_SECONDS):
            async for line in self._lines:
                if line and not line.startswith(":"):
                    field, _, value = line.partition(": ")
                    fields[field] = value
                elif not line and fields:
                    event = Event(fields["event"], json.loads(fields["data"]), int(fields.get("id", 0)) or None)
                    self.seen.append(event)
                    if not names or event.name in names:
                        return event
                    fields = {}
        return None

    async def rest(self):
        """Read to the end, and give the last event."""
        while await self.next():
            pass
        return self.seen[-1]

    @property
    def text(self):
        """What a live view would show by now."""
        text = ""
        for event in self.seen:
            if event.name in ("delta", "reset"):
                text = event.data["text"] if event.name == "reset" else text + event.data["text"]
        return text


class Client(httpx.AsyncClient):
    def __init__(self, url, token=None):
        self._streams = []
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        transport = AiohttpTransport(verify=unused_tls_context(), limits=httpx.Limits(max_connections=None))
        super().__init__(base_url=url, headers=headers, transport=transport, timeout=WAIT_SECONDS, trust_env=False)

    async def aclose(self):
        for response in self._streams:
            await response.aclose()
        await super().aclose()

    async def events(self, method, path, **options):
        response = await self.send(self.build_request(method, path, **options), stream=True)
        self._streams.append(response)
        assert response.status_code == 200, await response.aread()
        return Events(response)


class Agent:
    """An agent through the Open API."""

    def __init__(self, name, key, http):
        self.name = name
        self.key = key
        self.http = http

    async def post(self, text, session="s", headers=None, **fields):
        return await self.http.post(f"/v1/sessions/{session}/messages", json={"text": text, **fields}, headers=headers)

    async def ask(self, text, session="s", **fields):
        """The reply's text."""
        return ok(await self.post(text, session, **fields))["reply"]["text"]

    async def send(self, text, session="s", **fields):
        """The receipt, without waiting for the reply."""
        return ok(await self.post(text, session, response_mode="async", **fields), 202)["receipt"]

    async def stream(self, text, session="s", headers=None, **fields):
        body = {"text": text, "response_mode": "streaming", **fields}
        return await self.http.events("POST", f"/v1/sessions/{session}/messages", json=body, headers=headers)

    async def events(self, session="s", after=None):
        headers = {} if after is None else {"Last-Event-ID": str(after)}
        return await self.http.events("GET", f"/v1/sessions/{session}/events", headers=headers)

    async def history(self, session="s"):
        return ok(await self.http.get(f"/v1/sessions/{session}/messages", params={"limit": 200}))["messages"]

    async def stop(self, session="s"):
        return ok(await self.http.post(f"/v1/sessions/{session}/stop"))

    async def final(self, receipt, session="s"):
        """Wait for a message's final receipt."""
        events = await self.events(session, after=0)
        while True:
            seen = (await events.next("receipt")).data
            if seen["id"] == receipt["id"] and seen["status"] not in ("running", "queued", "appended"):
                await events.response.aclose()
                return seen


class Site:
    """Runs in this process, so that a test can also reach `app`. `settings` may be changed before a start."""

    def __init__(self, model, **settings):
        self.model = model
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        defaults = {"admin_token": ADMIN_TOKEN, "private_hosts": "127.0.0.1", "drain_seconds": 0}
        self.settings = {**defaults, "port": self.port, **settings}
        self._clients = []
        self._running = AsyncExitStack()
        self.admin = self.client(ADMIN_TOKEN)

    def client(self, token=None):
        self._clients.append(Client(self.url, token))
        return self._clients[-1]

    async def start(self):
        self.app, _ = await self._running.enter_async_context(serving(Settings(**self.settings)))

    async def stop(self):
        await self._running.aclose()

    async def restart(self):
        await self.stop()
        await self.start()

    async def save(self, name="shop", **draft):
        """Save a draft on the stand-in model, which is made the profile "main" unless there is one."""
        if (await self.admin.get("/api/profiles/main")).status_code == 404:
            await self.profile("main")
        draft = {"profile": "main", "persona": "You help in a shop.", **draft}
        return ok(await self.admin.put(f"/api/agents/{name}/draft", json=draft))

    async def profile(self, name="main", **fields):
        """It gives a failing model up sooner than the default does."""
        profile = {"base_url": self.model.base_url, "model": "stand-in", "retry_seconds": 2, **fields}
        return ok(await self.admin.put(f"/api/profiles/{name}", json=profile))

    async def publish(self, name="shop", **draft):
        """Save and publish. Gives the version."""
        await self.save(name, **draft)
        return ok(await self.admin.post(f"/api/agents/{name}/publish", json={}))["version"]

    async def key(self, name="shop", **settings):
        key = ok(await self.admin.post(f"/api/agents/{name}/keys", json=settings))["key"]
        return Agent(name, key, self.client(key))

    async def agent(self, name="shop", **draft):
        """A published agent with a key."""
        await self.publish(name, **draft)
        return await self.key(name)

    async def sessions(self, name="shop"):
        return ok(await self.admin.get("/api/sessions", params={"agent": name}))["sessions"]

    async def messages(self, session_id):
        return ok(await self.admin.get(f"/api/sessions/{session_id}/messages", params={"limit": 200}))["messages"]

    async def turns(self, session_id):
        return ok(await self.admin.get(f"/api/sessions/{session_id}/turns"))["turns"]

    @asynccontextmanager
    async def running(self):
        try:
            await self.start()
            yield self
        finally:
            for client in self._clients:
                await client.aclose()
            await self.stop()


class Process(Site):
    """Runs `stellwerk serve`, and can be killed."""

    process = None
    launcher = ()
    """A command that runs the server's."""
    log = ""

    def environment(self):
        outside = {name: value for name, value in os.environ.items() if not name.startswith("STELLWERK_")}
        ours = {
            f"STELLWERK_{n.upper()}": json.dumps(v) if isinstance(v, dict) else str(v) for n, v in self.settings.items()
        }
        return {**outside, **ours, "PYTHONPATH": str(ROOT), "STELLWERK_SETTINGS_FILE": os.devnull}

    async def start(self):
        self.process = await asyncio.create_subprocess_exec(
            *self.launcher,
            sys.executable,
            "-m",
            "router",
            "serve",
            env=self.environment(),
            stderr=asyncio.subprocess.PIPE,
        )
        ready = asyncio.Event()
        self._reader = asyncio.create_task(self._read_log(ready))
        await asyncio.wait_for(ready.wait(), WAIT_SECONDS * 2)
        assert not self._reader.done(), self.log

    async def stop(self):
        if self.process and self.process.returncode is None:
            self.process.terminate()
            await self._ended()

    async def kill(self):
        self.process.kill()
        await self._ended()

    async def _ended(self):
        await self._reader
        await self.process.wait()

    async def _read_log(self, ready):
        try:
            async for line in self.process.stderr:
                self.log += line.decode()
                sys.stderr.write(line.decode())
                if b"is listening on" in line:
                    ready.set()
        finally:
            ready.set()
