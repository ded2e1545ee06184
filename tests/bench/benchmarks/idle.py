"""Starting, and doing nothing."""

import asyncio
import subprocess
import sys
import time

from tests.bench.programs import on_core
from tests.bench.stellwerk import Stellwerk
from tests.site import ROOT

IDLE_SECONDS = 10

READY = "start to ready, s"
RSS = "idle RSS, MB"
CPU = "idle CPU, % of a core"
HELP = "stellwerk --help, s"


async def run(bench):
    async def measure():
        async with Stellwerk(bench).running() as site:
            first_start = site.program.seconds_to_ready
            await site.restart()
            cpu = site.program.cpu_seconds()
            await asyncio.sleep(IDLE_SECONDS)
            return {
                "first start to ready, with migrations, s": first_start,
                READY: site.program.seconds_to_ready,
                RSS: site.program.rss_mb(),
                CPU: (site.program.cpu_seconds() - cpu) / IDLE_SECONDS * 100,
                HELP: seconds_for_help(bench),
            }

    (figures,) = (await bench.compare({"Stellwerk": measure})).values()
    bench.target(RSS, figures[RSS], at_most=110)
    bench.target(HELP, figures[HELP], at_most=0.3)


def seconds_for_help(bench):
    with on_core(bench.server_core):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "router", "--help"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began
