"""2,000 turns that stream at once, beside 5,000 idle widget connections."""

import asyncio
import time
import uuid

from tests.bench.load import drive, streaming
from tests.bench.paced_model import Script, paced_model
from tests.bench.stellwerk import Stellwerk
from tests.bench.visitors import visiting

TURNS = 2000
VISITORS = 5000
ARRIVING_AT_ONCE = 100
SLOW = Script(chunks=100, ms_apart=200)
BRIEF = Script(chunks=5, ms_apart=50)

PEAK = "most RSS, MB"
AT_ONCE = "turns streaming at once"
STILL_OPEN = "widget connections open afterwards"


async def run(bench):
    async with paced_model() as model:
        (figures,) = (await bench.compare({"Stellwerk": lambda: measure(bench, model)}, once=True)).values()
    bench.target(AT_ONCE, figures[AT_ONCE], at_least=TURNS)
    bench.target(STILL_OPEN, figures[STILL_OPEN], at_least=VISITORS)
    bench.target(PEAK, figures[PEAK], at_most=400)


async def measure(bench, model):
    spans = []

    async def timed(session, text):
        began, answer = time.perf_counter(), await ask(session, text)
        spans.append((began + answer.wait, time.perf_counter()))
        return answer

    async with (
        Stellwerk(bench, model, max_turns=TURNS).running() as site,
        streaming(site.url, (await site.agent()).key) as ask,
        visiting(site) as visitors,
    ):
        for _ in range(VISITORS // ARRIVING_AT_ONCE):
            await asyncio.gather(*(visitors.ask(uuid.uuid4().hex, BRIEF.question(1)) for _ in range(ARRIVING_AT_ONCE)))
        idle = site.program.rss_mb()
        figures = await drive(site.program, timed, TURNS, 1, SLOW)
        first_end = min(end for _, end in spans)
        return {
            "RSS with the visitors alone, MB": idle,
            **figures,
            PEAK: site.program.most_rss_mb(),
            AT_ONCE: sum(first_token < first_end for first_token, _ in spans),
            STILL_OPEN: sum(not (stream.closed or stream.content.is_eof()) for stream in visitors.streams.values()),
        }
