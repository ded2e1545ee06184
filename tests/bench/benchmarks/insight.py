"""The charts' queries through the admin API, after a million turns of ten agents on four channels in a year.

The turns are counted and summed up by the real code, but have no sessions: no chart reads those.
"""

import time
from datetime import UTC, datetime, timedelta

from engine.insight import rollup_steps
from engine.store import open_store
from tests.bench.stellwerk import Stellwerk
from tests.engine.insight.figures import SHOP
from tests.engine.insight.traffic import count_turns
from tests.site import ok

TURNS = 1_000_000
AT_ONCE = 20_000
AGENTS = ["shop", *(f"agent-{n}" for n in range(9))]


async def run(bench):
    async with Stellwerk(bench).running() as site:
        for name in AGENTS:
            draft = {"profile": "rehearsal", "persona": "You help."}
            ok(await site.admin.put(f"/api/agents/{name}/draft", json=draft))
            ok(await site.admin.post(f"/api/agents/{name}/publish"))
        ok(await site.admin.post(f"{SHOP}/publish", json={"canary_percent": 10}))
        await site.stop()
        await fill(site.settings["data_dir"])
        await site.start()
        assert ok(await site.admin.get("/api/insight?since=2000-01-01"))["total"]["turns"] == TURNS

        async def measure():
            return {label: await milliseconds(site, url) for label, url in queries()}

        (figures,) = (await bench.compare({"Stellwerk": measure})).values()
        bench.target("the slowest query, ms", max(figures.values()), at_most=200)


async def fill(data_dir):
    store = await open_store(data_dir)
    for seed in range(TURNS // AT_ONCE):
        await store.write(count_turns, AGENTS, AT_ONCE, 365, seed)
        await rollup_steps.catch_up(store, "USD")
    await store.close()


def queries():
    for days in (30, 365):
        since = datetime.now(UTC).date() - timedelta(days - 1)
        for agent, by in (("", "agent"), ("", "day,agent"), ("", "day,channel"), ("shop", "day,version")):
            yield f"{days} days, {agent or 'all'}, by {by}, ms", f"/api/insight?since={since}&agent={agent}&by={by}"
    yield "canary beside live, ms", f"{SHOP}/canary"
    yield "budget, ms", f"{SHOP}/budget"


async def milliseconds(site, url):
    began = time.perf_counter()
    response = await site.admin.get(url)
    assert response.status_code == 200, response.text
    return (time.perf_counter() - began) * 1000
