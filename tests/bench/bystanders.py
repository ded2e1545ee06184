"""Customers who chat while a load runs. They have a process of their own, so that the load does not delay them."""

import asyncio
import json
import sys
import uuid
from contextlib import asynccontextmanager, suppress

import psutil
import uvloop

from tests.bench.load import GAP, streaming
from tests.bench.paced_model import USUAL, paced_model
from tests.bench.programs import Program
from tests.site import ROOT

PEAK = "most RSS, with workers, MB"
WAIT = "longest wait for a first token, ms"
SESSIONS = 4
"""They begin one after another, so that some text is always streaming."""
SAMPLE_SECONDS = 0.02


@asynccontextmanager
async def bystanders(site):
    """Gives a dictionary, which holds the figures once the block has ended."""
    async with paced_model() as model:
        await site.profile("bystanders", base_url=model.base_url)
        await site.admin.put("/api/agents/bystanders/draft", json={"profile": "bystanders", "persona": "You help."})
        await site.admin.post("/api/agents/bystanders/publish", json={})
        command = sys.executable, "-m", __name__, site.url, (await site.key("bystanders")).key, str(site.program.pid)
        pipe, figures = asyncio.subprocess.PIPE, {}
        process = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdin=pipe, stdout=pipe)
        try:
            await process.stdout.readline()
            yield figures
        finally:
            printed, _ = await process.communicate(b"\n")
        assert process.returncode == 0, "A bystander got no answer, or a wrong one"
        figures.update(json.loads(printed))


async def _watch(url, key, pid):
    program, answers, sizes = Program(int(pid), 0), [], []

    async def converse(place):
        await asyncio.sleep(place / SESSIONS)
        while not ended.done():
            answers.append(await ask(uuid.uuid4().hex, USUAL.question(1)))
            assert answers[-1].text == USUAL.reply(1), answers[-1].text[:600]

    async def sample():
        while not ended.done():
            with suppress(psutil.NoSuchProcess):  # A worker has just ended.
                sizes.append(program.rss_mb())
            await asyncio.sleep(SAMPLE_SECONDS)

    async with streaming(url, key) as ask:
        await ask("warm-up", USUAL._replace(chunks=10).question(1))
        ended = asyncio.create_task(asyncio.to_thread(sys.stdin.readline))
        print("ready", flush=True)
        await asyncio.gather(sample(), *map(converse, range(SESSIONS)))
    return {
        PEAK: max(*sizes, program.most_rss_mb()),
        GAP: max(answer.gap for answer in answers) * 1000,
        WAIT: max(answer.wait for answer in answers) * 1000,
    }


if __name__ == "__main__":
    print(json.dumps(uvloop.run(_watch(*sys.argv[1:]))))
