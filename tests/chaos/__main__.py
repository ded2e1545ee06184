"""Sends messages while things break, and checks what the outside saw. Exits with 1 if a promise was broken."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from random import Random

import uvloop

from tests.chaos.run import EVERYWHERE, ON_REPLICAS, Plan, Run
from tests.postgres import Postgres
from tests.redis_server import Redis


async def with_progress(run):
    judging = asyncio.create_task(run.judge())
    while not (await asyncio.wait([judging], timeout=30))[0]:
        acknowledged = sum(len(chat.acknowledged) for chat in run.chats)
        faults = sum(count for label, count in run.counts.items() if label.startswith("faults"))
        print(f"{acknowledged:,} messages and {faults} faults so far", flush=True)
    return judging.result()


def main():
    parser = argparse.ArgumentParser(prog="make chaos", description=__doc__)
    parser.add_argument("--sqlite", action="store_true", help="one process on SQLite instead of three replicas")
    parser.add_argument("--messages", type=int, default=10_000, help="(%(default)s)")
    parser.add_argument("--faults", type=int, default=56, help="(%(default)s)")
    parser.add_argument("--seconds", type=float, default=280, help="over which both are spread (%(default)s)")
    parser.add_argument("--outage", type=float, default=60, help="seconds for which the model fails (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the messages and faults, but not the races")
    parser.add_argument("--only", choices=ON_REPLICAS, help="one kind of fault; restart is a rolling restart")
    parser.add_argument("--without", choices=("fencing", "dedupe"), help="take a safeguard out, to see the check fail")
    options = parser.parse_args()
    kinds = EVERYWHERE if options.sqlite else ON_REPLICAS
    if options.only not in (None, *kinds):
        parser.error(f"with --sqlite there is no {options.only}")
    faults = list(islice(cycle([options.only] if options.only else kinds), options.faults))
    Random(options.seed).shuffle(faults)
    replicas = 1 if options.sqlite else 3
    plan = Plan(options.messages, faults, options.seconds, replicas, options.seed, without=options.without, respite=3)
    plan.outage = options.outage

    folder = Path(tempfile.mkdtemp(prefix="stellwerk-chaos-"))
    print(f"Logs are in {folder}, and stay there if the check fails.", flush=True)
    with ExitStack() as stack:
        servers = [] if options.sqlite else [stack.enter_context(kind()) for kind in (Postgres, Redis)]
        verdict = uvloop.run(with_progress(Run(plan, folder, *servers)))
    for label, count in sorted(verdict.counts.items()):
        print(f"{count:8,}  {label}")
    print(*verdict.wrong[:20], f"{len(verdict.wrong):8,}  broken promises", sep="\n")
    if verdict.wrong or verdict.counts["tracebacks"]:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
