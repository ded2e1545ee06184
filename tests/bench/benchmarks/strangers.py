"""Memory, and other customers' first token and live text, under the worst that one stranger can send.

LOADS=name,name in the environment chooses some of the modules in `tests/bench/hostile_loads`.
"""

import os
import time
from functools import partial

from engine.base import plugins
from tests.bench.bystanders import PEAK, WAIT, bystanders
from tests.bench.load import GAP
from tests.bench.paced_model import paced_model
from tests.bench.stellwerk import Stellwerk


async def run(bench):
    loads = {module.__name__.rpartition(".")[2]: module for module in plugins.modules("tests.bench.hostile_loads")}
    for name in os.environ["LOADS"].split(",") if os.environ.get("LOADS") else loads:
        print(f"\n  {loads[name].__doc__.splitlines()[0]}")
        figures = (await bench.compare({name: partial(measure, bench, loads[name])}))[name]
        bench.target(f"{name}: {PEAK}", figures[PEAK], at_most=300)
        bench.target(f"{name}: {GAP}", figures[GAP], at_most=250)
        bench.target(f"{name}: {WAIT}", figures[WAIT], at_most=1000)


async def measure(bench, module):
    async with (
        paced_model() as model,
        Stellwerk(bench, model, **getattr(module, "SETTINGS", {})).running() as site,
        bystanders(site) as figures,
    ):
        began = time.perf_counter()
        await module.load(site)
        seconds = time.perf_counter() - began
    return {**figures, "the load, s": seconds}
