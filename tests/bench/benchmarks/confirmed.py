"""Recorded support conversations with confirmation on every writing tool: the API must get the same calls."""

import asyncio
import json
import uuid
from collections import Counter
from functools import partial
from types import SimpleNamespace

from tests.bench import recording
from tests.bench.stellwerk import Stellwerk
from tests.site import ok

CONVERSATIONS = "airline.json.gz"
WRITING = (
    "book_reservation",
    "cancel_reservation",
    "send_certificate",
    "update_reservation_baggages",
    "update_reservation_flights",
    "update_reservation_passengers",
)
AT_ONCE = 10
DIFFERENT, EARLY = "calls that differ from the recorded ones", "writing calls that came before their yes"
HIDDEN, EXTRA = "values that a question left out", "requests to the model beyond the recorded ones"


async def run(bench):
    if not bench.data:
        return print(f"  Left out: it needs --data, a folder with {CONVERSATIONS}.")
    recorded = recording.read(bench.data / CONVERSATIONS)
    [found] = (await bench.compare({"Stellwerk": partial(stellwerk, bench, recorded)}, once=True)).values()
    for label in (DIFFERENT, EARLY, HIDDEN, EXTRA):
        bench.target(label, found[label], at_most=0)
    return None


async def stellwerk(bench, recorded):
    async with (
        recording.Playback() as outside,
        Stellwerk(bench, SimpleNamespace(base_url=f"{outside.url}/v1")).running() as site,
    ):
        await site.profile(context_window=128_000)
        tools = {tool["name"]: recording.http_tool(**tool) for tool in recorded["tools"]}
        ok(await site.admin.put("/api/http-apis/airline", json={"url": outside.url, "tools": tools}))
        rules = {"airline": {name: {"confirm": True} for name in WRITING}}
        agent = await site.agent(persona=recorded["policy"], http_tools={"airline": list(tools)}, actions=rules)
        customers, places = Customers(agent, outside), asyncio.Semaphore(AT_ONCE)
        await asyncio.gather(*(customers.converse(turns, places) for turns in recorded["conversations"]))
    steps = [step for turns in recorded["conversations"] for turn in turns for step in turn["steps"]]
    wanted, got = Counter(_key(step["call"]) for step in steps if step["call"]), Counter(outside.calls)
    return {
        "calls recorded": wanted.total(),
        "calls received": got.total(),
        DIFFERENT: (wanted - got).total() + (got - wanted).total(),
        "questions": len(customers.questions),
        "characters of the longest": max(map(len, customers.questions)),
        EARLY: customers.early,
        HIDDEN: customers.hidden,
        "requests to the model": len(outside.requests),
        EXTRA: len(outside.requests) - len(steps),
        "input billed, times the least": recording.bill(outside.requests)
        / recording.bill(recording.leanest_requests(recorded)),
    }


class Customers:
    """They write what was recorded, and press yes under each question."""

    def __init__(self, agent, outside):
        self.agent, self.outside = agent, outside
        self.questions, self.confirmed = [], Counter()
        self.early = self.hidden = 0

    async def converse(self, turns, places):
        session = uuid.uuid4().hex
        async with places:
            for turn in turns:
                reply = ok(await self.agent.post(self.outside.expect(session, turn), session))["reply"]
                for call in (step["call"] for step in turn["steps"]):
                    if call and call["name"] in WRITING:
                        reply = await self.confirm(call, reply, session)
                assert turn["steps"][-1]["text"].strip() in reply["text"] and not reply["choices"], reply

    async def confirm(self, call, reply, session):
        assert reply["choices"], f"Nothing was asked about {call}: {reply}"
        self.questions.append(question := reply["text"][reply["text"].index("Shall I go ahead") :])
        self.hidden += sum(str(value) not in question for value in _values(json.loads(call["arguments"])))
        self.early += self.outside.calls.count(_key(call)) > self.confirmed[_key(call)]
        self.confirmed[_key(call)] += 1
        return ok(await self.agent.post("", session, choice=reply["choices"][0]["id"]))["reply"]


def _key(call):
    return recording.call_key(call["name"], json.loads(call["arguments"]))


def _values(value):
    inner = value.values() if isinstance(value, dict) else value
    return [each for part in inner for each in _values(part)] if isinstance(value, dict | list) else [value]
