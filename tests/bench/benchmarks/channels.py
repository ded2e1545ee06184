"""Turns through each platform's webhook with previews off, beside streamed turns through the Open API."""

import asyncio
import time
from collections import defaultdict
from functools import partial
from itertools import count

from tests.bench.benchmarks.turns import stellwerk
from tests.bench.load import CPU, FIRST_TOKEN, SLOW_FIRST_TOKEN, Answer, warmed_up
from tests.bench.paced_model import paced_model
from tests.bench.stellwerk import Stellwerk
from tests.channels.platforms import drivers
from tests.standins.base import WAIT_SECONDS

CHATS = 200
TURNS = 3
LOOK_SECONDS = 0.1
ACKNOWLEDGED = "acknowledged at p99, ms"


async def run(bench):
    print(f"\n  {CHATS} at once, {TURNS} turns in each chat. A platform's own rate limits are kept.")
    async with paced_model() as model:
        platforms = {driver.label(): partial(through, driver, bench, model) for driver in drivers()}
        contenders = {"Open API": partial(stellwerk, bench, model, CHATS, TURNS), **platforms}
        medians = await bench.compare(contenders)
    for kind in platforms:
        ratio = medians[kind][CPU] / medians["Open API"][CPU]
        bench.target(f"{kind}: CPU per turn, as a multiple of the Open API's", ratio, at_most=1.5)
        bench.target(f"{kind}: webhook {ACKNOWLEDGED}", medians[kind][ACKNOWLEDGED], at_most=100)


async def through(driver, bench, model):
    platform, chats = driver(), defaultdict(count(1).__next__)

    async def ask(session, text):
        chat = chats[session]
        earlier, body = len(platform.texts(chat)), platform.event(chat, text)
        began = time.perf_counter()
        await platform.deliver(body)
        acknowledged = time.perf_counter() - began
        # Waking every chat at each send would slow this process, and so the acknowledgements that it times.
        async with asyncio.timeout(WAIT_SECONDS):
            while len(texts := platform.texts(chat)) == earlier:
                await asyncio.sleep(LOOK_SECONDS)
        return Answer(texts[earlier], acknowledged)

    async with platform.server, Stellwerk(bench, model).running() as site:
        await site.publish(greeting=False)
        await platform.connect(site)
        figures = await warmed_up(site.program, ask, CHATS, TURNS)
    figures["acknowledged, ms"], figures[ACKNOWLEDGED] = figures.pop(FIRST_TOKEN), figures.pop(SLOW_FIRST_TOKEN)
    return figures
