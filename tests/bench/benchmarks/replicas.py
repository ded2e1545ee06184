"""A turn on PostgreSQL and Redis beside one on SQLite, and how soon a dead replica's sessions go on."""

import time
from functools import partial

from tests.bench.benchmarks.turns import stellwerk
from tests.bench.load import CPU
from tests.bench.paced_model import paced_model
from tests.postgres import Postgres
from tests.redis_server import Redis
from tests.site import ENCRYPTION_KEY, Process
from tests.standins.model import Model

SESSIONS = 100
TAKEOVER = "until all of a dead replica's sessions go on, s"


async def run(bench):
    with Postgres(durable=True) as postgres, Redis() as redis:

        async def shared():
            url = await postgres.new_database()
            return {"database_url": url, "redis_url": redis.url, "encryption_key": ENCRYPTION_KEY}

        async with paced_model() as model:
            load = partial(stellwerk, bench, model, sessions=200, turns=5)

            async def on_postgres():
                return await load(**await shared())

            print("\n  200 at once, 5 turns in each session. Only our own process is counted.")
            alone, replica = (await bench.compare({"SQLite": load, "PostgreSQL and Redis": on_postgres})).values()
        bench.target("CPU per turn, as a multiple of SQLite's", replica[CPU] / alone[CPU], at_most=2)
        bench.target(TAKEOVER, await takeover(data_dir=bench.folder(), log_level="info", **await shared()), at_most=15)


async def takeover(**settings):
    """The leases are as new as they can be."""
    async with Model() as model, Process(model, **settings).running() as doomed, Process(model, **settings).running():
        agent = await doomed.agent()
        model.hold()
        for session in range(SESSIONS):
            await agent.send("hi", str(session))
        await model.until(lambda: len(model.exchanges) == SESSIONS)
        began = time.perf_counter()
        await doomed.kill()
        await model.until(lambda: len(model.exchanges) == 2 * SESSIONS)
        return time.perf_counter() - began
