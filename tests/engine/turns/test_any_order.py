"""Sends, redeliveries, stops, publishes and crashes in any order leave every promise standing."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack
from itertools import count, groupby
from unittest.mock import Mock

import hypothesis
import pytest
from hypothesis import strategies as st
from sqlalchemy import select

from engine.agents import Publishing
from engine.agents.draft import Draft
from engine.base.settings import EngineSettings
from engine.engine import Engine, Surroundings
from engine.guard import Guard
from engine.messages import OPEN_STATUSES, Inbound, Origin
from engine.messages.notices import notice
from engine.models.profiles import Profile
from engine.sessions import transcript
from engine.store import open_store, resources
from engine.store.key_file import open_vault
from engine.store.tables.sessions import history
from engine.tools.toolbox import Result, Tool
from engine.turns.ability import Ability, Offer
from tests.site import until

SESSIONS = st.sampled_from("aab")
MODES = st.sampled_from(["QUEUE", "APPEND"])
SEND = st.tuples(st.just("send"), SESSIONS)
ANSWER = st.tuples(st.just("answer"), st.sampled_from(["text", "text", "calls", "calls", "failure"]))
ACTIONS = st.one_of(
    *(SEND.map(tuple) for _ in range(3)),  # Copies, since `one_of` counts the same strategy once.
    *(ANSWER.map(tuple) for _ in range(3)),
    st.tuples(st.just("finish_tools")),
    st.tuples(st.just("redeliver"), st.integers(0, 50)),
    st.tuples(st.just("stop"), SESSIONS),
    st.tuples(st.just("publish"), MODES),
    st.tuples(st.sampled_from(["crash", "lose_leases"])),
)

_numbers = count()


class Counting(Ability):
    """One tool, whose runs are counted and hang until they are let go."""

    name = "counting"

    def __init__(self, world):
        self.world = world

    def is_on(self, draft):
        return True

    async def offer(self, work):
        return Offer(tools=[Tool("act", "", {}, self._run)])

    async def _run(self, arguments):
        self.world.runs[arguments["number"]] += 1
        await self.world.tools_may_end.wait()
        return Result("done")


class World:
    """One agent, and the engines that serve it."""

    def __init__(self, settings, model):
        self.settings, self.model = settings, model
        self.agent = f"agent-{next(_numbers)}"
        self.engines, self.sent, self.stops, self.sessions = [], [], [], {}
        self.runs, self.tools_may_end = Counter(), asyncio.Event()
        self.version = 0
        self._opened = AsyncExitStack()

    @property
    def engine(self):
        return self.engines[-1]

    async def start(self):
        self.guard = Guard(["127.0.0.1"])
        self._opened.push_async_callback(self.guard.close)
        self.store = await open_store(self.settings["data_dir"], self.settings.get("database_url"))
        self._opened.push_async_callback(self.store.close)
        self.store.alone = True  # PostgreSQL may not have noticed yet that the last process is gone.
        self.vault = await open_vault(self.store, self.settings.get("encryption_key"), self.settings["data_dir"])
        await self.lose_leases()

    async def abandon(self):
        """Every task ends where it stands. No lease is released, and no turn is ended."""
        for engine in self.engines:
            engine.runner.launch = lambda work, follows: None
        await asyncio.gather(*(engine.tasks.cancel() for engine in self.engines), *self.stops)
        for engine in self.engines:
            await engine.knowledge.jobs.close()  # Its tasks are its own, and would later read the closed store.
        await self._opened.aclose()
        self.engines.clear()

    async def crash(self):
        await self.abandon()
        await self.start()

    async def lose_leases(self):
        """A new engine takes every turn over, while the old ones run on and know nothing of it."""
        self.engines.append(Engine(self.store, self.vault, self.guard, EngineSettings(), Mock(Surroundings)))
        self.engine.abilities[:] = [Counting(self)]
        await self.engine.start()

    async def publish(self, mode):
        self.version += 1
        draft = Draft(profile="main", persona=f"v{self.version}", message_mode=mode)
        await self.store.configure(self.engine.publisher.save_draft, self.agent, draft)
        await self.engine.publish(self.agent, Publishing())

    async def send(self, key):
        text = f"message {next(_numbers)}"
        inbound = Inbound(key, text, dedupe=text)
        change = await self.engine.receive(Origin(self.agent, "chat"), inbound)
        self.sessions[key] = change.session.id
        self.sent.append((inbound, change.receipt.id))

    async def redeliver(self, place):
        if self.sent:
            inbound, receipt_id = self.sent[place % len(self.sent)]
            assert (await self.engine.receive(Origin(self.agent, "chat"), inbound)).receipt.id == receipt_id

    async def stop(self, key):
        if key in self.sessions:
            self.stops.append(asyncio.create_task(self.engine.stop(self.sessions[key])))

    async def answer(self, kind):
        for exchange in self.open_exchanges()[:1]:
            if kind == "failure":
                await exchange.fail(401)
                return
            await exchange.say(exchange.system)
            for _ in range(2 if kind == "calls" else 0):
                await exchange.call("act", {"number": next(_numbers)})
            await exchange.end()

    async def finish_tools(self):
        self.tools_may_end.set()
        self.tools_may_end.clear()

    def open_exchanges(self):
        return [exchange for exchange in self.model.exchanges if not exchange.over.is_set()]

    async def run_out(self):
        async def is_idle():
            while self.open_exchanges():
                await self.answer("text")
            found = [await self.store.read(transcript.session, session) for session in self.sessions.values()]
            return not any(session.reply_id for session in found)

        self.tools_may_end.set()
        await until(is_idle)


def check_session(conn, session_id, sent):
    events = transcript.events_after(conn, session_id, 0, 10_000)
    receipts = [event.data for event in events if event.name == "receipt"]
    assert {receipt.id for receipt in receipts} == {receipt_id for _, receipt_id in sent}
    for _, receipt_id in sent:
        *earlier, last = (receipt.status for receipt in receipts if receipt.id == receipt_id)
        assert last in ("answered", "stopped", "failed") and set(earlier) <= set(OPEN_STATUSES)

    causes = {turn.reply_id: turn.cause for turn in transcript.turns_of(conn, session_id, 1000)}
    running = None
    for event in events:  # Turns follow one another, and each ends once.
        if event.name == "receipt" and event.data.status == "running":
            assert running is None or (running.reply_id, running.version) == (event.data.reply_id, event.data.version)
            running = event.data
        elif event.name == "reply":
            assert event.data.id == running.reply_id
            said = event.data.text.removesuffix(notice("limit_reached", "en"))  # Calls that were cut off are errors.
            assert set(said.split()) <= {f"v{running.version}"}
            running = None
        elif event.name == "error":
            assert event.data.reply_id == running.reply_id
            assert event.data.code == "model_failed" or causes[running.reply_id] == "Interrupted 4 times."
            running = None
    assert running is None

    entries = conn.scalars(select(history.c.entry).where(history.c.session_id == session_id).order_by(history.c.seq))
    entries = entries.all()
    texts = [inbound.text for inbound, _ in sent]
    said = [entry for entry in entries if entry.text in texts]
    assert [entry.text for entry in said] == texts
    assert all(entry.role == "user" or causes[entry.reply_id] == "Interrupted 4 times." for entry in said)
    calls = [call.id for entry in entries for call in entry.calls]
    assert calls == [entry.call_id for entry in entries if entry.role == "tool"]
    replies = [reply_id for reply_id, _ in groupby(entry.reply_id for entry in entries)]
    assert len(replies) == len(set(replies))


@pytest.mark.both_stores
@hypothesis.settings(max_examples=15, phases=[hypothesis.Phase.generate])
@hypothesis.given(MODES, st.lists(st.tuples(ACTIONS, st.sampled_from([0.005, 0.005, 0])), min_size=25, max_size=40))
async def test_every_message_gets_one_final_receipt_and_no_turns_overlap(settings, model, monkeypatch, mode, script):
    monkeypatch.setattr("engine.engine.LEASE_SECONDS", 0.2)  # How long a stop waits for a turn that has crashed.
    world = World(settings, model)
    model.hold()
    await world.start()
    try:
        await world.store.configure(resources.put, world.vault, "main", Profile(base_url=model.base_url, model="m"))
        await world.publish(mode)
        for (action, *arguments), pause in script:
            await getattr(world, action)(*arguments)
            await asyncio.sleep(pause)  # Waits for nothing: it varies how far the turns get before the next action.
        await world.run_out()
        for key, session_id in world.sessions.items():
            await world.store.read(check_session, session_id, [sent for sent in world.sent if sent[0].key == key])
        assert set(world.runs.values()) <= {1}
        assert not model.violations
    finally:
        await world.abandon()
