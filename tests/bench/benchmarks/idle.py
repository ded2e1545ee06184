"""Starting, and doing nothing."""

import asyncio
import subprocess
import sys
import time
from types import SimpleNamespace

from tests.bench import peer
from tests.bench.programs import on_core
from tests.bench.stellwerk import Stellwerk
from tests.site import ROOT

IDLE_SECONDS = 10

READY = "start to ready, s"
RSS = "idle RSS, MB"
FIRST_RSS = "idle RSS after a first start, MB"
CPU = "idle CPU, % of a core"
HELP = "stellwerk --help, s"


async def run(bench):
    async def measure():
        async with Stellwerk(bench).running() as site:
            first_start, first_rss = site.program.seconds_to_ready, site.program.rss_mb()
            await site.restart()
            await asyncio.sleep(1)  # Each background job has its first run at the start.
            cpu = site.program.cpu_seconds()
            await asyncio.sleep(IDLE_SECONDS)
            return {
                "first start to ready, with migrations, s": first_start,
                READY: site.program.seconds_to_ready,
                FIRST_RSS: first_rss,
                RSS: site.program.rss_mb(),
                CPU: (site.program.cpu_seconds() - cpu) / IDLE_SECONDS * 100,
                HELP: seconds_for_help(bench),
            }

    async def measure_peer():
        async with peer.serving(bench, SimpleNamespace(base_url="http://127.0.0.1/never-asked")) as (_, program):
            return {READY: program.seconds_to_ready, RSS: program.rss_mb()}

    figures, theirs = (await bench.compare({"Stellwerk": measure, "Peer": measure_peer})).values()
    bench.target(FIRST_RSS, figures[FIRST_RSS], at_most=110)
    bench.target(RSS, figures[RSS], at_most=110)
    bench.target(CPU, figures[CPU], at_most=0.5)
    bench.target("start to ready, as a multiple of the peer's", figures[READY] / theirs[READY], at_most=1)
    bench.target(HELP, figures[HELP], at_most=0.3)


def seconds_for_help(bench):
    with on_core(bench.server_core):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "router", "--help"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began
