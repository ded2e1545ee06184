"""Streamed turns through the OpenAI-compatible endpoint, the widget and hosted chat, beside the Open API."""

import json
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from functools import partial

from tests.bench.load import CPU, client, read_answer, streaming, warmed_up
from tests.bench.paced_model import paced_model
from tests.bench.stellwerk import Stellwerk
from tests.bench.visitors import visiting
from tests.engine.chats.chats import Chat
from tests.site import ADMIN_TOKEN

SESSIONS = 200
TURNS = 4


async def run(bench):
    interfaces = {"Open API": open_api, "OpenAI-compatible": completions, "widget": widget, "hosted chat": hosted_chat}
    print(f"\n  {SESSIONS} at once, {TURNS} turns in each session")
    async with paced_model() as model:
        found = await bench.compare({name: partial(measure, bench, model, way) for name, way in interfaces.items()})
    usual = found.pop("Open API")[CPU]
    for name, figures in found.items():
        bench.target(f"{name}: CPU per turn, as a multiple of the Open API's", figures[CPU] / usual, at_most=1.5)


async def measure(bench, model, interface):
    async with Stellwerk(bench, model).running() as site, interface(site, (await site.agent()).key) as ask:
        return await warmed_up(site.program, ask, SESSIONS, TURNS)


def open_api(site, key):
    return streaming(site.url, key)


@asynccontextmanager
async def completions(site, key):
    """As OpenAI's clients do, each request brings the whole history."""
    histories = defaultdict(list)

    async def ask(session, text):
        began, history = time.perf_counter(), histories[session]
        history.append({"role": "user", "content": text})
        async with http.post("/v1/chat/completions", json={"messages": history, "stream": True}) as response:
            answer = await read_answer(response, began, completed_text)
        history.append({"role": "assistant", "content": answer.text})
        return answer

    async with client(site.url, key) as http:
        yield ask


def completed_text(stream):
    chunks = [json.loads(line.removeprefix("data: ")) for line in stream.splitlines() if line.startswith("data: {")]
    return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)


@asynccontextmanager
async def widget(site, key):
    async with visiting(site) as visitors:
        yield visitors.ask


@asynccontextmanager
async def hosted_chat(site, key):
    unused = [(await Chat.start(site)).path + "/messages" for _ in range(SESSIONS + 1)]
    async with streaming(site.url, ADMIN_TOKEN, defaultdict(unused.pop).__getitem__) as ask:
        yield ask
