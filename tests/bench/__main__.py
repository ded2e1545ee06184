"""Runs the benchmarks. Exits with 1 if a target is missed."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import uvloop

from engine import plugins
from tests.bench.bench import Bench
from tests.site import ROOT


def main():
    known = {module.__name__.rpartition(".")[2]: module for module in plugins.modules("tests.bench.benchmarks")}
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--only", default=",".join(known), help="some of: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="how often each figure is measured (%(default)s)")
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
    print(
        f"Python {platform.python_version()} on {platform.machine()}, {len(cores)} cores, "
        f"load average {os.getloadavg()[0]:.1f}. Medians of {options.rounds} rounds, with their ranges."
    )
    (ROOT / ".bench").mkdir(exist_ok=True)
    # Not in the system's temporary folder: where that is in memory, a commit would cost nothing.
    with tempfile.TemporaryDirectory(dir=ROOT / ".bench") as scratch:
        bench = Bench(options.rounds, cores[-1], Path(scratch))
        for name in names:
            print(f"\n{name}: {known[name].__doc__.splitlines()[0]}", flush=True)
            uvloop.run(known[name].run(bench))
    sys.exit(bench.missed > 0)


if __name__ == "__main__":
    main()
