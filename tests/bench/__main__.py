"""Runs the benchmarks. Exits with 1 if a target is missed or a benchmark breaks."""

import argparse
import asyncio
import compileall
import gc
import os
import platform
import re
import resource
import sys
import tempfile
import time
import traceback
from contextlib import redirect_stdout
from pathlib import Path

import uvloop

from engine.base import plugins
from tests.bench.bench import Bench
from tests.bench.report import Report
from tests.site import ROOT

FOLDER = ROOT / ".bench"
FIRST = ["turns", "recorded", "idle", "interfaces", "sizes", "crowd", "growth", "replicas", "search", "channels"]
"""The main targets, so that a run which is cut short has them."""
SECONDS_A_ROUND = 600
"""A benchmark that takes longer counts as broken."""


def main():
    found = {module.__name__.rpartition(".")[2]: module for module in plugins.modules("tests.bench.benchmarks")}
    known = {name: found[name] for name in [*FIRST, *found]}
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--only", default=",".join(known), help="some of: %(default)s")
    parser.add_argument("--rounds", type=int, default=3, help="how often each figure is measured (%(default)s)")
    parser.add_argument("--results", type=Path, default=FOLDER / "results.md", help="the file to write (%(default)s)")
    parser.add_argument("--data", type=Path, help="the folder with the recordings for `recorded` and `confirmed`")
    options = parser.parse_args()
    names = options.only.split(",")
    if unknown := set(names) - known.keys():
        parser.error(f"there is no benchmark {min(unknown)!r}; there are {', '.join(known)}")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    if len(cores) < 2:
        parser.error("the benchmarks need Linux and two cores: one for the server, one for the load")

    os.sched_setaffinity(0, cores[:-1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    FOLDER.mkdir(exist_ok=True)
    for package in ("router", "channels", "engine", "migrations"):  # As pip does, and has done for the peer.
        compileall.compile_dir(ROOT / package, quiet=2, rx=re.compile("node_modules"))
    with redirect_stdout(report := Report(options.results)):
        print(
            f"Python {platform.python_version()} on {platform.machine()}, {len(cores)} cores, "
            f"load average {os.getloadavg()[0]:.1f}. Medians of {options.rounds} rounds, with their ranges."
        )
        for name in names:
            print(f"\n{name}: {known[name].__doc__.splitlines()[0]}")
            # Not in the system's temporary folder: where that is in memory, a commit would cost nothing.
            with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
                measure(known[name], Bench(name, options.rounds, cores[-1], Path(scratch), report, options.data))
    print(f"\n{report.summary()}. The results are in {options.results}.")
    sys.exit(not report.all_met)


def measure(benchmark, bench):
    gc.collect()
    gc.freeze()  # A collection in this process would count as the server's delay.
    began = time.perf_counter()
    try:
        uvloop.run(asyncio.wait_for(benchmark.run(bench), SECONDS_A_ROUND * bench.rounds))
    except Exception as error:
        traceback.print_exception(error, limit=-4, file=sys.stdout)
        bench.report.add(bench.name, "the benchmark itself", type(error).__name__, "", "BROKE")
    print(f"  ({time.perf_counter() - began:.0f} s)")


if __name__ == "__main__":
    main()
