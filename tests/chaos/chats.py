"""The contacts. Each sends a message until some replica acknowledges it, as a platform or a careful client does."""

import asyncio
import json
from contextlib import suppress
from itertools import chain, repeat

import aiohttp

from tests.chaos.checker import WORD
from tests.standins.receiver import Receiver

REDELIVERED = 0.1
PAYING = 0.03

_FAULTS = (aiohttp.ClientError, TimeoutError)
_SOON = aiohttp.ClientTimeout(total=10)
_HEARTBEAT = aiohttp.ClientTimeout(sock_read=25)


def _pauses():
    return chain((0.1, 0.2, 0.4, 0.8), repeat(1.5))


class Chat:
    def __init__(self, run, number, random):
        self.run, self.number, self.random = run, number, random
        self.acknowledged = []

    async def talk(self, count, seconds):
        """In bursts, so that many messages arrive during a reply."""
        clock = asyncio.get_running_loop().time
        moments, began = [], clock()
        while len(moments) < count:
            burst = self.random.uniform(0, seconds)
            moments += [burst + 0.3 * n for n in range(self.random.randint(1, 4))]
        messages = []
        for place, moment in enumerate(sorted(moments[:count])):
            await asyncio.sleep(began + moment - clock())
            word = f"m{self.number}n{place}"
            pay = f" pay {self.number * 1000 + place}" if self.run.pays and self.random.random() < PAYING else ""
            messages.append(self.message(word + pay))
            await self.deliver(messages[-1])
            self.acknowledged.append(word)
            if self.random.random() < REDELIVERED:
                self.run.counts["redeliveries"] += 1
                await self.deliver(self.random.choice(messages))

    def is_answered(self):
        return set(self.acknowledged) <= set(WORD.findall(" ".join(self.texts())))

    async def post(self, path, request):
        """`request()` gives the options, anew for each attempt since a signature ages."""
        for pause in _pauses():
            with suppress(*_FAULTS):
                async with self.run.http.post(self.replica() + path, timeout=_SOON, **request()) as response:
                    if response.ok:
                        return
                    assert response.status >= 500, await response.text()
            await asyncio.sleep(pause)

    def replica(self):
        return self.random.choice(self.run.replicas).url


class Hooked(Chat):
    def __init__(self, platform, *common):
        super().__init__(*common)
        self.platform = platform

    def message(self, text):
        return self.platform.event(self.number, text)

    async def deliver(self, body):
        platform = self.platform
        await self.post(f"/hooks/{platform.name}", lambda: {"data": body, "headers": platform.signed(body).headers})

    def texts(self):
        return self.platform.texts(self.number)


class Polled(Hooked):
    async def deliver(self, body):
        """Telegram keeps an update until a poll has confirmed it, and redelivers by itself if none did."""
        self.platform.server.queue(json.loads(body))


class Inbox(Receiver):
    """Takes a key's reply webhooks, and drops doubles by their id as it is told to."""

    def __init__(self):
        super().__init__()
        self.sessions = {}

    async def _post(self, request):
        body = await request.json()
        text = body["reply"]["text"] if body.get("reply") else ""
        self.sessions.setdefault(body["session_id"], {}).setdefault(request.headers["Webhook-Id"], text)
        return await super()._post(request)


class Async(Chat):
    mode = "async"

    def __init__(self, key, *common):
        super().__init__(*common)
        self.key = key
        self.path = f"/v1/sessions/{self.number}/messages"

    def message(self, text):
        headers = {"Authorization": f"Bearer {self.key}", "Idempotency-Key": text}
        return {"json": {"text": text, "response_mode": self.mode}, "headers": headers}

    async def deliver(self, request):
        await self.post(self.path, lambda: request)

    def texts(self):
        return list(self.run.inbox.sessions.get(str(self.number), {}).values())


class Streaming(Async):
    """Writes on once it has the receipt, and asks again with the same key if its stream breaks."""

    mode = "streaming"

    def __init__(self, *common):
        super().__init__(*common)
        self._replies = {}

    async def deliver(self, request):
        stored = asyncio.Event()
        self.run.listeners.append(asyncio.create_task(self._listen(request, stored)))
        await stored.wait()

    def texts(self):
        return [text for _, text in sorted(self._replies.items())]

    async def _listen(self, request, stored):
        for pause in _pauses():
            event = {}
            with suppress(*_FAULTS):
                async with self.run.http.post(self.replica() + self.path, timeout=_HEARTBEAT, **request) as response:
                    async for line in response.content:
                        name, _, event[name] = line.decode().strip().partition(": ")
                        if name != "data":
                            continue
                        stored.set()
                        if event["event"] in ("reply", "error") and "id" in event:
                            self._replies[int(event["id"])] = json.loads(event["data"]).get("text", "")
                            return
                        event.clear()
                        event["begun"] = True
            self.run.counts["streams cut off"] += "begun" in event
            await asyncio.sleep(pause)
