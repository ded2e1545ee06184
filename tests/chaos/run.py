"""One run: set up, talk while things break, wait for the last replies, and judge."""

import asyncio
from collections import Counter, deque
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from random import Random

import aiohttp

from engine.models.profiles import Profile
from tests.channels.platforms.slack import EventsApi
from tests.channels.platforms.telegram import Telegram
from tests.chaos import checker, refunds
from tests.chaos.chats import Async, Hooked, Inbox, Polled, Streaming
from tests.chaos.installation import Replica, down
from tests.chaos.script import Script
from tests.site import ENCRYPTION_KEY, ok
from tests.standins.model import Model
from tests.standins.tools import Till, ToolServer

EVERYWHERE = ("kill", "pause", "model", "platform", "restart")
ON_REPLICAS = (*EVERYWHERE, "postgres", "redis")
MESSAGES_FOR_A_BUYER = 500


@dataclass
class Plan:
    messages: int
    faults: list
    """Their kinds, in order."""
    seconds: float
    """Over which messages and faults are spread."""
    replicas: int = 3
    seed: int = 1
    per_chat: int = 20
    tools: bool = True
    without: str | None = None
    patience: float = 120
    """For the last replies."""
    respite: float = 0
    """How long a replica serves after a fault before it can get the next."""
    outage: float = 3
    """How long the model fails. It then works for as long, and such faults as fall into that time are left out."""


class Run:
    def __init__(self, plan, folder, postgres=None, redis=None):
        self.plan, self.folder, self.postgres, self.redis = plan, folder, postgres, redis
        self.random = Random(plan.seed)
        self.pays = plan.tools
        self.counts = Counter()
        self.chats, self.listeners = [], []
        self._dropped = set()
        self._model_busy = False
        self._locks = {"postgres": asyncio.Lock(), "redis": asyncio.Lock()}

    async def judge(self):
        async with AsyncExitStack() as stack:
            await self._start(stack)
            plan = self.plan
            makers = [*await self._agent("QUEUE"), *await self._agent("APPEND")]
            self.chats = [
                make(self, number, Random(f"{plan.seed} {number}"))
                for number, make in enumerate(islice(cycle(makers), -(-plan.messages // plan.per_chat)), 1)
            ]
            if self.pays:
                await self.refunds.set_up(self.replicas[0])
                stack.callback(asyncio.create_task(self.refunds.staff()).cancel)
            async with asyncio.timeout(plan.seconds * 3 + plan.patience), asyncio.TaskGroup() as group:
                for chat in self.chats:
                    group.create_task(chat.talk(plan.per_chat, plan.seconds))
                for _ in range(2 + plan.messages // MESSAGES_FOR_A_BUYER if self.pays else 0):
                    group.create_task(self.refunds.buy(plan.seconds))
                for kind in plan.faults:
                    await asyncio.sleep(plan.seconds / (len(plan.faults) + 1) * self.random.uniform(0.7, 1.3))
                    group.create_task(self._break(kind))
            with suppress(TimeoutError):
                async with asyncio.timeout(plan.patience):
                    while not (all(chat.is_answered() for chat in self.chats) and await self.refunds.are_over()):
                        await asyncio.sleep(0.25)
                    await asyncio.gather(*self.listeners)
            resent, failed = await self._receipts()
            actions = await self.refunds.listed()
        seen = [(chat.acknowledged, chat.texts()) for chat in self.chats]
        verdict = checker.check(seen, self.till.runs, resent, failed)
        refunds.check(verdict, self.refunds.till.calls, actions, self.refunds.confirmed, self.refunds.approved)
        verdict.counts.update(self.counts)
        verdict.counts["tracebacks"] = sum(each.log_file.read_text().count("Traceback") for each in self.replicas)
        return verdict

    async def _start(self, stack):
        self.model, self.till, self.inbox = [await stack.enter_async_context(kind()) for kind in (Model, Till, Inbox)]
        shop = await stack.enter_async_context(refunds.SlowTill())
        self.refunds = refunds.Refunds(self, shop, Random(f"{self.plan.seed} refunds"))
        self.model.script = self.script = Script(Random(self.plan.seed))
        self.model.exchanges = deque(maxlen=0)  # A long run has no room for them.
        tool_server = stack.enter_context(ToolServer()) if self.pays else None
        settings = {"data_dir": self.folder / "data"}
        if self.postgres:
            url = await self.postgres.new_database(migrated=False)
            settings |= {"database_url": url, "redis_url": self.redis.url, "encryption_key": ENCRYPTION_KEY}
        self.platforms = {}
        for name, kind in [(f"{k.kind}-{mode}", k) for k in (Telegram, EventsApi) for mode in ("queue", "append")]:
            platform = self.platforms[name] = kind()
            await stack.enter_async_context(platform.server)
        self.replicas = [
            Replica(self.model, self.plan.without, self.folder, **settings) for _ in range(self.plan.replicas)
        ]
        stack.push_async_callback(self._stop)
        await asyncio.gather(*(replica.start() for replica in self.replicas))
        self.http = await stack.enter_async_context(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
        if tool_server:
            await tool_server.register(self.replicas[0], self.till)

    async def _stop(self):
        for listener in self.listeners:
            listener.cancel()
        await asyncio.gather(*self.listeners, return_exceptions=True)
        for replica in self.replicas:
            await replica.close()

    async def _agent(self, mode):
        """Gives a maker of chats for each of its ways in."""
        site, name = self.replicas[0], mode.lower()
        await site.profile(retry_seconds=Profile.model_fields["retry_seconds"].default)
        await site.publish(name, message_mode=mode, tools={"till": ["pay"]} if self.pays else {})
        telegram, slack = self.platforms[f"telegram-{name}"], self.platforms[f"slack-{name}"]
        polls = mode == "QUEUE"
        await telegram.connect(site, f"telegram-{name}", agent=name, mode="polling" if polls else "webhook")
        await slack.connect(site, f"slack-{name}", agent=name)
        return [
            partial(Polled if polls else Hooked, telegram),
            partial(Hooked, slack),
            partial(Async, (await site.key(name, webhook_url=self.inbox.url)).key),
            partial(Streaming, (await site.key(name)).key),
        ]

    async def _break(self, kind):
        if kind in self._locks:
            async with self._locks[kind], down(getattr(self, kind)):
                await asyncio.sleep(self.random.uniform(0.5, 3))
        elif kind == "model":
            if self._model_busy:
                return
            await self._break_model()
        elif kind == "platform":
            await self._break_platform(self.random.choice(list(self.platforms.values())))
        else:
            await self._break_replica(kind)
        self.counts[f"faults: {kind}"] += 1

    async def _break_model(self):
        self._model_busy = self.script.failing = True
        await asyncio.sleep(self.plan.outage)
        self.script.failing = False
        asyncio.get_running_loop().call_later(self.plan.outage, setattr, self, "_model_busy", False)

    async def _break_replica(self, kind):
        """Of several, one always stays. A rolling restart takes them one at a time."""
        most = 1 if kind == "restart" else max(len(self.replicas) - 1, 1)
        while sum(replica.busy for replica in self.replicas) >= most:
            await asyncio.sleep(0.1)
        free = [replica for replica in self.replicas if not replica.busy]
        replica = free[0] if kind == "restart" else self.random.choice(free)
        self.replicas.sort(key=lambda each: each is replica)
        replica.busy = True
        await {"kill": replica.crash, "pause": replica.pause, "restart": replica.restart}[kind]()
        await asyncio.sleep(self.plan.respite)
        replica.busy = False

    async def _break_platform(self, platform):
        chats = [chat.number for chat in self.chats if getattr(chat, "platform", None) is platform]
        for chat in self.random.sample(chats, min(len(chats), 6)):
            if chat in self._dropped or self.random.random() < 0.3:
                platform.throttle(chat, 1)
            else:  # Once only: after two sends that break off, no third is made.
                self._dropped.add(chat)
                platform.drop(chat, arrives=self.random.random() < 0.5)
        platform.outage(True)
        await asyncio.sleep(1.5)
        platform.outage(False)

    async def _receipts(self):
        """What the admin API says was sent once more, and what failed."""
        site, resent, failed, query = self.replicas[0], set(), set(), {}
        while query is not None:
            page = ok(await site.admin.get("/api/sessions", params=query))
            query = {"before": page["before"]} if page.get("before") else None
            for session in page["sessions"]:
                for message in await site.messages(session["id"]):
                    if (message.get("delivery") or {}).get("resent"):
                        resent.add(message["text"])
                    if (message.get("receipt") or {}).get("status") == "failed":
                        failed.update(checker.WORD.findall(message["text"]))
        return resent, failed
