"""What a process needs at several loads, what a turn takes on disk, and how long backup, restore and move take."""

import time
from functools import partial

from tests.bench.benchmarks.search import BATCH, SESSIONS, add_rows, made_up
from tests.bench.benchmarks.turns import warmed_up
from tests.bench.load import streaming
from tests.bench.paced_model import paced_model
from tests.bench.stellwerk import Stellwerk
from tests.command_line import CommandLine
from tests.postgres import Postgres
from tests.site import Site, ok

LOADS = {20: 5, 200: 5, 1000: 3}
"""Sessions at once, and the turns in each."""


async def run(bench):
    async with paced_model() as model:
        await bench.compare({f"{count} at once": partial(under_load, bench, model, count) for count in LOADS})
    await commands(bench)


async def under_load(bench, model, sessions):
    async with Stellwerk(bench, model).running() as site, streaming(site.url, (await site.agent()).key) as ask:
        figures = await warmed_up(site.program, ask, sessions, LOADS[sessions])
    size = (site.settings["data_dir"] / "stellwerk.db").stat().st_size
    return figures | {"database, KB a turn": size / 1000 / (sessions * LOADS[sessions])}


async def commands(bench):
    cli = CommandLine(bench.folder())
    data_dir = cli.folder / "data"
    async with Site(None, data_dir=data_dir).running() as site:
        await site.app.engine.tasks.cancel()
        for agent in ("shop", "rare"):
            ok(await site.admin.put(f"/api/agents/{agent}/draft", json={"profile": "rehearsal", "persona": ""}))
        for first in range(0, SESSIONS, BATCH):
            await site.app.engine.store.write(add_rows, *made_up(first))
        await site.app.engine.indexer.catch_up()
    print(f"\n  {SESSIONS:,} sessions, {(data_dir / 'stellwerk.db').stat().st_size / 1e6:.0f} MB in SQLite")

    async def timed(label, *arguments):
        began = time.perf_counter()
        process = await cli.start(*arguments)
        _, problem = await process.communicate()
        assert process.returncode == 0, problem
        print(f"  {label}: {time.perf_counter() - began:.1f} s", flush=True)

    await timed("backup of SQLite", "backup", "first", "--with-key")
    print(f"  the backup: {(cli.folder / 'first').stat().st_size / 1e6:.0f} MB")
    await timed("restore into SQLite", "restore", "first", "--replace")
    await timed("rotate-key on SQLite", "rotate-key")
    with Postgres(durable=True) as postgres:
        cli.env["STELLWERK_DATABASE_URL"] = await postgres.new_database()
        cli.env["STELLWERK_ENCRYPTION_KEY"] = (data_dir / "encryption-key").read_text()
        await timed("move", "move")
        await timed("backup of PostgreSQL", "backup", "second")
