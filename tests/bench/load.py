"""Many sessions at once, each asking one question after another. A wrong reply ends the benchmark."""

import asyncio
import json
import time
import uuid
from contextlib import asynccontextmanager
from statistics import median

import aiohttp

from tests.bench.bench import percentile
from tests.bench.paced_model import OPENING, reply_to

CPU = "CPU per turn, ms"
FIRST_TOKEN = "first token, ms"
RSS = "RSS afterwards, MB"


async def drive(program, ask, sessions, turns):
    """Gives the figures of one run, by label.

    `await ask(session, text)` gives the reply and the seconds to its first token.
    The sessions begin spread over one second, which is the length of a reply.
    """
    waits = []

    async def converse(place):
        session = uuid.uuid4().hex
        await asyncio.sleep(place / sessions)
        for number in range(1, turns + 1):
            reply, wait = await ask(session, f"Has parcel {number} been sent?")
            assert reply == reply_to(number), f"Question {number} got a wrong reply: {reply!r}"
            waits.append(wait * 1000)

    cpu, began = program.cpu_seconds(), time.perf_counter()
    async with asyncio.TaskGroup() as group:
        for place in range(sessions):
            group.create_task(converse(place))
    return {
        CPU: (program.cpu_seconds() - cpu) * 1000 / len(waits),
        "turns a second": len(waits) / (time.perf_counter() - began),
        FIRST_TOKEN: median(waits),
        "first token at p99, ms": percentile(waits, 99),
        RSS: program.rss_mb(),
    }


@asynccontextmanager
async def streaming(url, key="none"):
    """An `ask` for a server that streams like the Open API."""
    options = {"connector": aiohttp.TCPConnector(limit=0), "headers": {"Authorization": f"Bearer {key}"}}
    async with aiohttp.ClientSession(url, raise_for_status=True, **options) as http:

        async def ask(session, text):
            began, wait, stream = time.perf_counter(), None, bytearray()
            body = {"text": text, "response_mode": "streaming"}
            async with http.post(f"/v1/sessions/{session}/messages", json=body) as response:
                async for piece in response.content.iter_any():
                    stream += piece
                    if wait is None and OPENING.encode() in stream:
                        wait = time.perf_counter() - began
            return _streamed_text(stream), wait

        yield ask


def _streamed_text(stream):
    text = ""
    for event in stream.decode().split("\n\n"):
        head, _, data = event.partition("\ndata: ")
        if head in ("event: delta", "event: reset"):
            text = (text if head == "event: delta" else "") + json.loads(data)["text"]
    return text
