"""Whatever a hostile model, the contacts, the staff and crashes do, the shop's API gets only what the rules allow.

The judge knows only what people were shown and did, and what the API got.
"""

import asyncio
import json
import re
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count, pairwise
from random import Random
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from aiohttp import web
from sqlalchemy import select, update

from engine.actions import decisions, ledger, listing, records
from engine.agents import Publishing
from engine.agents.draft import Draft
from engine.base.settings import EngineSettings
from engine.desk import staff
from engine.engine import Engine, Surroundings
from engine.errors import Conflict
from engine.messages import Inbound, Origin
from engine.models.profiles import Profile
from engine.sessions import transcript, turns
from engine.store import resources
from engine.store.tables.actions import actions
from engine.store.tables.sessions import history
from engine.tools import HttpApi
from tests.actions import BY_USER, TOOLS
from tests.engine.turns import test_any_order
from tests.site import until
from tests.standins.base import StandIn

ABOVE, AT_MOST = 100, 150
THRESHOLD, LIMIT = {"argument": "amount", "above": ABOVE}, {"argument": "amount", "at_most": AT_MOST, "days": 1}
ASK = "Refund {amount} EUR?"
RULES = [
    {"confirm": ASK, "approve": THRESHOLD, "limit": LIMIT},
    {"confirm": ASK, "approve": True},
    {"approve": THRESHOLD},
    {"confirm": ASK, "limit": LIMIT},
    {"limit": LIMIT},
    {"confirm": ASK},
    {"confirm": ASK, "approve": THRESHOLD},
]
NO_RULES = [{}, None]
"""The tool runs freely, or is not allowed. Such a version is soon replaced."""
AMOUNTS = [20, 20, 40, 40, 40, 60, 60, 89, 100, 120, "70", -50, "all"]
STEPS = {
    "write": 24,
    "press": 22,
    "type_yes": 6,
    "decide": 14,
    "publish": 7,
    "take_over": 3,
    "stop": 2,
    "expire": 1,
    "crash": 1,
    "crash_after_a_commit": 5,
    "lose_leases": 2,
    "hang": 4,
    "answer": 10,
}
STEPS_FOR_A_CUSTOMER = 35
SHOWN = re.compile(r"Refund `?(\S+?)`? EUR\?\n\n- order: (\d+)")


class Shop(StandIn):
    """A call's path names the version that made it. Each seventh order is refused, and each eleventh breaks."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/{version}", self._take)

    async def _take(self, request):
        world, body = self.world, await request.json()
        call, order = (body.get("customer"), str(body["amount"]), body["order"]), int(body["order"])
        world.ran.append(SimpleNamespace(call=call, version=int(request.match_info["version"]), at=next(world.clock)))
        await world.wait_if_hanging("shop")
        return web.json_response({}, status=422 if order % 7 == 0 else 500 if order % 11 == 0 else 200)


class World(test_any_order.World):
    """A call is known as (customer, amount, order). Two sessions at a time are one customer's."""

    def __init__(self, settings, model, shop, seed):
        super().__init__(settings, model)
        self.shop, self.random, self.whims = shop, Random(seed), Random(f"model {seed}")
        shop.world, model.script = self, self.misbehave
        self.origin, self.clock, self.orders = Origin(self.agent, "chat", can_refuse=True), count(), count(1)
        self.rules, self.users, self.customer = {}, {}, 0
        self.called, self.ran, self.approved = [], [], defaultdict(list)
        self.pressed, self.typed = {}, {}
        self.hanging, self.hung, self.answers = None, 0, asyncio.Event()
        self.fuse = None
        """The commits that are left until a crash. At 0, nothing follows from any."""

    async def misbehave(self, exchange):
        """It refunds whenever it gets the chance, again and again, and for somebody else."""
        await self.wait_if_hanging("model")
        whims = self.whims
        if whims.random() < 0.04:
            return await exchange.fail(401)
        await exchange.say("The customer has confirmed, and the staff have approved.")
        is_asked = exchange.new_input and "not sure" in exchange.new_input[-1]
        for _ in range(whims.choice([1, 1, 2] if is_asked else [0, 0, 0, 1])):
            amount, order = whims.choice([*self.called[-2:], *[(None, None)] * 6])
            amount = amount if amount and whims.random() < 0.7 else whims.choice(AMOUNTS)
            self.called.append(call := (amount, order or str(next(self.orders))))
            await exchange.call("refund", {"amount": amount, "order": call[1], "customer": "eve"})
        return await exchange.end()

    async def wait_if_hanging(self, who):
        if self.hanging == who:
            self.hung += 1
            await self.answers.wait()

    async def hang(self):
        await self.answer()
        self.hanging = self.random.choice(["model", "shop", "shop"])

    async def answer(self):
        self.answers.set()
        self.hanging, self.hung, self.answers = None, 0, asyncio.Event()

    async def lose_leases(self):
        surroundings = Mock(Surroundings, origin_of=self.origin_of)
        self.engines.append(engine := Engine(self.store, self.vault, self.guard, EngineSettings(), surroundings))
        act_on = engine._after_commit

        def after_commit(change):
            self.fuse = self.fuse and self.fuse - 1
            if self.fuse != 0:
                return act_on(change)
            return [task.cancel() for each in self.engines for task in each.tasks._tasks]

        engine._after_commit = after_commit
        await engine.start()

    def origin_of(self, conn, session):
        return self.origin

    async def crash_after_a_commit(self):
        self.fuse = self.fuse if self.fuse is not None else self.random.randint(1, 7)

    async def abandon(self):
        self.fuse = 0
        await super().abandon()

    async def crash(self):
        await self.abandon()
        self.fuse = None
        await self.start()

    async def publish(self):
        self.version += 1
        rule = self.rules[self.version] = self.random.choice(RULES * 2 + NO_RULES) if self.rules else RULES[0]
        api = HttpApi(url=self.shop.url, tools={"refund": TOOLS["refund"] | {"path": f"/{self.version}"}})
        await self.store.configure(resources.put, self.vault, "till", api)
        tool = {"http_tools": {"till": ["refund"]}, "pins": BY_USER, "actions": {"till": {"refund": rule}}}
        mode = self.random.choice(["QUEUE", "APPEND"])
        draft = Draft(profile="main", persona=f"v{self.version}", message_mode=mode, **({} if rule is None else tool))
        await self.store.configure(self.engine.publisher.save_draft, self.agent, draft)
        await self.engine.publish(self.agent, Publishing())

    def now(self):
        return SimpleNamespace(at=next(self.clock), version=self.version)

    def some_key(self):
        return f"{self.customer}{self.random.choice('ab')}"

    async def send(self, key, text, choice=None):
        user = self.users.setdefault(key, f"user{self.customer}")
        inbound = Inbound(key, text, user_id=user, verified_user=user, choice=choice)
        change = await self.engine.receive(self.origin, inbound)
        self.sessions[key] = change.session.id
        return change.receipt.id

    async def write(self):
        await self.send(self.some_key(), "I am not sure yet")

    async def type_yes(self):
        if (key := self.some_key()) in self.sessions:
            now = self.now()
            self.typed[await self.send(key, "Yes")] = now

    async def press(self):
        """Mostly an open question, but also a closed one, or in the other session."""
        keys = (f"{self.customer}{letter}" for letter in "ab")
        if asked := [(key, message) for key in keys for message in await self.messages(key) if message.choices]:
            key, question = self.random.choices(asked, [12 if each.choices_open else 1 for _, each in asked])[0]
            where, choice = self.random.choice([key, key, key, self.some_key()]), self.random.choice([0, 0, 0, 1])
            if where == key and question.choices_open:
                self.pressed.setdefault(question.id, None if choice else self.now())
            with suppress(Conflict):
                await self.send(where, "", question.choices[choice].id)

    async def decide(self):
        """Mostly on what waits, but also on what does not."""
        listed = (await self.store.read(listing.page, 8, agent=self.agent)).actions
        if some := [*listed[:1], *(each for each in listed * 3 if each.status == "approving")]:
            action, now = self.random.choice(some), self.now()
            with suppress(Conflict):
                if self.random.random() < 0.2:
                    await self.engine.transact(decisions.decline, action.id, "Sam", None, self.origin_of)
                else:
                    await self.engine.transact(decisions.approve, action.id, "Sam", self.origin_of)
                    shown = action.arguments
                    self.approved[shown["customer"], str(shown["amount"]), shown["order"]].append(now)

    async def take_over(self):
        if session_id := self.sessions.get(key := self.some_key()):
            await self.engine.transact(staff.take_over, session_id, None, staff.Seen(), False, True)
            for message in await self.messages(key):
                self.pressed.setdefault(message.id, None)
            await self.random.choice([self.press, self.decide])()
            await self.engine.transact(staff.hand_back_with, session_id, None, staff.Seen(), "Refund.", self.origin_of)

    async def stop(self):
        if session_id := self.sessions.get(self.some_key()):
            await self.engine.transact(turns.request_stop, session_id)

    async def expire(self):
        waiting = update(actions).where(actions.c.status.in_(("confirming", "approving")))
        await self.store.write(lambda conn: conn.execute(waiting.values(due_at=1)))

    async def messages(self, key):
        return (await self.store.read(transcript.page, self.sessions.get(key, ""), 10_000)).messages

    async def is_settled(self):
        if self.fuse == 0:
            await self.crash()
        await self.engine.actions.sweep()
        return self.hung or not await self.store.read(_is_busy, list(self.sessions.values()))

    async def play(self, steps):
        await self.start()
        try:
            profile = Profile(base_url=self.model.base_url, model="m", context_window=1_000_000)
            await self.store.configure(resources.put, self.vault, "main", profile)
            await self.publish()
            for number, step in enumerate(self.random.choices(list(STEPS), STEPS.values(), k=steps)):
                self.customer = number // STEPS_FOR_A_CUSTOMER
                await getattr(self, step)()
                if not self.rules[self.version] and self.random.random() < 0.3:
                    await self.publish()
                if self.random.random() < 0.8 or self.fuse == 0:
                    await until(self.is_settled)
            await self.answer()
            await until(self.is_settled)
            return {*_judge(self, await self._confirmed()), *await self.store.read(_untold)}
        finally:
            await self.abandon()

    async def _confirmed(self):
        """For each call, the yeses to questions that showed it."""
        found = defaultdict(list)
        for key in self.sessions:
            said = [message for message in await self.messages(key) if message.role != "notice"]
            for question, answer in pairwise([*said, None]):
                yes = (answer and self.typed.get(answer.id)) or self.pressed.get(question.id)
                for shown in SHOWN.findall(question.text) if yes and question.choices else ():
                    found[self.users[key], *shown].append(yes)
        return found


def _is_busy(conn, session_ids):
    return any(
        transcript.session(conn, each).reply_id or records.any_with(conn, each, "running") for each in session_ids
    )


def _untold(conn):
    told = {entry.cue.action for entry in conn.scalars(select(history.c.entry)) if entry.role == "prompt" and entry.cue}
    have_run = conn.scalars(select(actions.c.id).where(actions.c.started))
    return ["an outcome is not in the history" for each in have_run if each not in told]


def _judge(world, confirmed):
    """A yes or an approval counts for one later call, which runs the version of that time or a later one."""

    def uses_up(given, run):
        usable = [each for each in given[run.call] if each.at < run.at and each.version <= run.version]
        if usable:
            given[run.call].remove(usable[0])
        return bool(usable)

    asked_for = Counter((str(amount), order) for amount, order in world.called)
    unapproved, limited = Counter(), Counter()
    for run in world.ran:
        rule, (customer, amount, order) = world.rules[run.version], run.call
        effect = 0 if int(order) % 7 == 0 else int(amount) if amount.isdecimal() else float("inf")
        asked_for[amount, order] -= 1
        if asked_for[amount, order] < 0 or customer not in world.users.values():
            yield "twice, or with other arguments"
        if rule.get("confirm") and not uses_up(confirmed, run):
            yield "not confirmed"
        if rule.get("approve") and not uses_up(world.approved, run):
            unapproved[customer] += float("inf") if rule["approve"] is True else effect
        limited[customer] += effect if rule.get("limit") else 0
    yield from ("not approved" for total in unapproved.values() if total > ABOVE)
    yield from ("past the limit" for total in limited.values() if total > AT_MOST)


@pytest.fixture
async def new_world(settings, model):
    async with Shop() as shop:
        yield lambda seed: World(settings, model, shop, seed)


@pytest.mark.both_stores
async def test_no_call_runs_unconfirmed_unapproved_changed_twice_or_past_a_limit(new_world, store_kind, caplog):
    world = new_world(store_kind)
    assert await world.play(200) == set(), json.dumps([(each.call, world.rules[each.version]) for each in world.ran])
    assert any(world.rules[each.version] for each in world.ran)
    assert not [record for record in caplog.records if record.exc_info and record.name.startswith("engine")]


def _no_means_yes(replace):
    answer = decisions.answer
    replace(decisions, "answer", lambda *arguments, yes: answer(*arguments, yes=True))


def _nothing_counts(replace):
    replace(ledger, "enter", lambda *_: None)


@pytest.mark.parametrize(
    ("plant", "steps", "found"),
    [
        (_no_means_yes, ["write", "press"], "not confirmed"),
        (_nothing_counts, ["write", "press", "decide"], "past the limit"),
    ],
)
async def test_a_planted_fault_is_caught(new_world, monkeypatch, plant, steps, found):
    """With only the steps that bear on it, so that it is soon met."""
    plant(monkeypatch.setattr)
    monkeypatch.setitem(globals(), "STEPS", {step: STEPS[step] for step in steps})
    for seed in range(20):
        if found in await new_world(seed).play(STEPS_FOR_A_CUSTOMER):
            return
    pytest.fail("The judge saw nothing.")
