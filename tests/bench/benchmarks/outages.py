"""How soon callers are told of a full disk and of a frozen or locked PostgreSQL, and the memory meanwhile."""

import asyncio
import time
from contextlib import asynccontextmanager

import asyncpg

from tests.bench.paced_model import Script, paced_model
from tests.bench.stellwerk import Stellwerk
from tests.postgres import Postgres
from tests.site import ENCRYPTION_KEY, refused, until
from tests.small_disk import small_disk

CALLERS = 200
BRIEF = Script(chunks=5, ms_apart=1)

SLOWEST = "slowest named refusal, s"
PEAK = "most RSS, MB"


async def run(bench):
    async def full_disk():
        with small_disk(bench.folder(), 256) as disk:
            site = Stellwerk(bench, model, data_dir=disk.folder / "data", log_level="error")
            site.launcher = disk.launcher
            return await measure(site, filled(disk), "disk is full")

    async def on_postgres(fault, words):
        url = await postgres.new_database()
        site = Stellwerk(bench, model, database_url=url, encryption_key=ENCRYPTION_KEY, log_level="error")
        return await measure(site, fault(postgres, url), words)

    async with paced_model() as model:
        with Postgres() as postgres:
            found = await bench.compare(
                {
                    "full disk": full_disk,
                    "frozen PostgreSQL": lambda: on_postgres(frozen, "does not answer"),
                    "locked PostgreSQL": lambda: on_postgres(locked, "is locked"),
                }
            )
    for name, figures in found.items():
        bench.target(f"{name}: {SLOWEST}", figures[SLOWEST], at_most=5)
        bench.target(f"{name}: {PEAK}", figures[PEAK], at_most=300)


async def measure(site, fault, words):
    async def timed(request):
        began = time.perf_counter()
        assert words in refused(await request, 503, "store_unavailable")
        return time.perf_counter() - began

    async def answers():
        return (await agent.post(BRIEF.question(1), "afterwards")).is_success

    async with site.running():
        agent = await site.agent()
        await agent.ask(BRIEF.question(1))
        async with fault:
            messages = (agent.post(BRIEF.question(1), f"s{number}") for number in range(CALLERS))
            probe, *waits = await asyncio.gather(*map(timed, (site.client().get("/healthz"), *messages)))
        over = time.perf_counter()
        await until(answers)
        again = time.perf_counter() - over
        return {
            SLOWEST: max(waits),
            "/healthz, s": probe,
            "answers again after, s": again,
            PEAK: site.program.most_rss_mb(),
        }


@asynccontextmanager
async def filled(disk):
    """The server wins back its log's room once, which is then taken too."""
    for _ in range(3):
        disk.fill()
        await asyncio.sleep(1.1)
    yield
    disk.clear()


@asynccontextmanager
async def frozen(postgres, url):
    with postgres.frozen():
        yield


@asynccontextmanager
async def locked(postgres, url):
    stranger = await asyncpg.connect(url)
    await stranger.execute("BEGIN; LOCK sessions")
    yield
    await stranger.close()
