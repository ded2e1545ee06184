"""A turn late in a long session beside an early one, and a turn in a full store beside one in a new store."""

import asyncio
import shutil
import sqlite3
import uuid
from contextlib import closing
from functools import partial

from engine.store.tables.search import message_words
from engine.store.tables.sessions import events, history, messages, sessions, turns
from tests.bench.load import CPU, FIRST_TOKEN, drive, streaming, warmed_up
from tests.bench.paced_model import Script, paced_model
from tests.bench.stellwerk import Stellwerk

AT_ONCE = Script(ms_apart=0)
LONG_SESSIONS = 4
EARLY, LATE = "turns 51 to 150, CPU ms each", "turns 951 to 1,050, CPU ms each"
COPIES = 999
NAMES_OF_ONE_SESSION = {"id", "session_id", "reply_id", "key"}


async def run(bench):
    async with paced_model() as model:
        (figures,) = (await bench.compare({"Stellwerk": partial(long_sessions, bench, model)})).values()
        bench.target("CPU of turn 1,000, as a multiple of turn 100", figures[LATE] / figures[EARLY], at_most=1.5)

        small, large = await thousand_messages(bench, model), bench.folder()
        shutil.copytree(small, large, dirs_exist_ok=True)
        multiply(large / "stellwerk.db")
        print("\n  200 at once, 3 turns in each session")
        stores = {"1,000 messages": partial(in_copy, small), "1,000,000 messages": partial(in_store, large)}
        few, many = (await bench.compare({name: partial(one, bench, model) for name, one in stores.items()})).values()
    for label, name in ((CPU, "CPU per turn"), (FIRST_TOKEN, "first token")):
        bench.target(
            f"{name} with a million messages, as a multiple of a thousand", many[label] / few[label], at_most=1.5
        )


async def long_sessions(bench, model):
    """Compaction sets in on the way, so the replies count only the questions since the last summary."""
    names = [uuid.uuid4().hex for _ in range(LONG_SESSIONS)]

    async def converse(session, count):
        for number in range(count):
            assert (await ask(session, AT_ONCE.question(number))).text.endswith(AT_ONCE.reply(0).partition(":")[2])

    async def cost(count):
        cpu = site.program.cpu_seconds()
        await asyncio.gather(*(converse(session, count) for session in names))
        return (site.program.cpu_seconds() - cpu) * 1000 / count / LONG_SESSIONS

    async with Stellwerk(bench, model).running() as site, streaming(site.url, (await site.agent()).key) as ask:
        _, early, between, late = [await cost(count) for count in (50, 100, 800, 100)]
    return {EARLY: early, "turns 151 to 950, CPU ms each": between, LATE: late}


async def thousand_messages(bench, model):
    """A data folder, after 500 real turns."""
    async with Stellwerk(bench, model).running() as site, streaming(site.url, (await site.agent()).key) as ask:
        await drive(site.program, ask, 100, 5, Script(chunks=40, ms_apart=0))
        await asyncio.sleep(3)  # The search index follows every two seconds.
    return site.settings["data_dir"]


def multiply(database):
    """Copies each session with its messages, history, events, turns and search words, under older ids."""
    with closing(sqlite3.connect(database)) as conn, conn:
        conn.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; CREATE TEMP TABLE copies (n)")
        conn.executemany("INSERT INTO copies VALUES (?)", [(n,) for n in range(1, COPIES + 1)])
        for table in (sessions, messages, history, events, turns, message_words):
            names, values = ", ".join(f'"{column.name}"' for column in table.c), ", ".join(map(copied, table.c))
            conn.execute(f"CREATE TEMP TABLE first_{table.name} AS SELECT * FROM {table.name}")
            conn.execute(
                f"INSERT INTO {table.name} ({names}) SELECT {values} FROM copies CROSS JOIN first_{table.name}"
            )
        for table in (messages, message_words):
            assert conn.execute(f"SELECT count(*) FROM {table.name}").fetchone() == (1000 * (COPIES + 1),)


def copied(column):
    if column.name == "number":
        return "number + 1000 * n"
    renamed = column.name in NAMES_OF_ONE_SESSION and column.type.python_type is str
    return f"printf('%04d', n) || {column.name}" if renamed else f'"{column.name}"'


async def in_copy(data_dir, bench, model):
    return await in_store(shutil.copytree(data_dir, bench.folder(), dirs_exist_ok=True), bench, model)


async def in_store(data_dir, bench, model):
    async with (
        Stellwerk(bench, model, data_dir=data_dir).running() as site,
        streaming(site.url, (await site.key()).key) as ask,
    ):
        return await warmed_up(site.program, ask, 200, 3)
