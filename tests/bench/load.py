"""Many sessions at once, each asking one question after another. A wrong reply ends the benchmark."""

import asyncio
import json
import time
import uuid
from contextlib import asynccontextmanager
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import aiohttp

from tests.bench.bench import percentile
from tests.bench.paced_model import OPENING, USUAL

CPU = "CPU per turn, ms"
FIRST_TOKEN = "first token, ms"
SLOW_FIRST_TOKEN = "first token at p99, ms"
GAP = "longest gap in live text, ms"
RSS = "RSS afterwards, MB"


class Answer(NamedTuple):
    text: str
    wait: float
    """Seconds to the first token."""
    gap: float | None = None
    """The most seconds between two pieces of the text."""


async def drive(program, ask, sessions, turns, script=USUAL):
    """Gives the figures of one run, by label.

    `await ask(session, text)` gives an `Answer`. The sessions begin spread over one second.
    """
    waits, gaps = [], []

    async def converse(place):
        session = uuid.uuid4().hex
        await asyncio.sleep(place / sessions)
        for number in range(1, turns + 1):
            reply, wait, gap = await ask(session, script.question(number))
            assert reply == script.reply(number), f"Question {number} got a wrong reply: {reply[:600]!r}"
            waits.append(wait * 1000)
            if gap is not None:
                gaps.append(gap * 1000)

    cpu, began = program.cpu_seconds(), time.perf_counter()
    async with asyncio.TaskGroup() as group:
        for place in range(sessions):
            group.create_task(converse(place))
    return {
        CPU: (program.cpu_seconds() - cpu) * 1000 / len(waits),
        "turns a second": len(waits) / (time.perf_counter() - began),
        FIRST_TOKEN: median(waits),
        SLOW_FIRST_TOKEN: percentile(waits, 99),
        **({GAP: max(gaps), "the same of a median reply, ms": median(gaps)} if gaps else {}),
        RSS: program.rss_mb(),
    }


async def warmed_up(program, ask, sessions, turns, script=USUAL):
    """Servers import code on first use. That is no cost of a turn."""
    await drive(program, ask, 1, 1, script._replace(chunks=10, ms_apart=1))
    return await drive(program, ask, sessions, turns, script)


def client(url, token="none"):
    headers, connector = {"Authorization": f"Bearer {token}"}, aiohttp.TCPConnector(limit=0)
    timeout = aiohttp.ClientTimeout(total=None, sock_read=120)
    return aiohttp.ClientSession(url, headers=headers, connector=connector, timeout=timeout, raise_for_status=True)


@asynccontextmanager
async def streaming(url, key="none", path="/v1/sessions/{}/messages".format):
    """An `ask` for a server that streams like the Open API."""
    async with client(url, key) as http:

        async def ask(session, text):
            began = time.perf_counter()
            async with http.post(path(session), json={"text": text, "response_mode": "streaming"}) as response:
                return await read_answer(response, began)

        yield ask


def live_text(stream):
    text = ""
    for event in stream.split("\n\n"):
        head, _, data = event.partition("\ndata: ")
        if head in ("event: delta", "event: reset"):
            text = (text if head == "event: delta" else "") + json.loads(data)["text"]
    return text


async def read_answer(response, began, text_of=live_text, last_event=None):
    """Reads to the end of the stream or of `last_event`, and only then parses, so as not to delay other readers."""
    pieces, arrivals = [], []
    async for piece in response.content.iter_any():
        pieces.append(piece)
        if (b"delta" in piece) if arrivals else (OPENING.encode() in piece):
            arrivals.append(time.perf_counter())
        if last_event and last_event in piece:
            break
    stream = b"".join(pieces).decode()
    assert arrivals, f"No reply came: {stream[:600]!r}"
    gap = max((later - earlier for earlier, later in pairwise(arrivals)), default=0)
    return Answer(text_of(stream), arrivals[0] - began, gap)
