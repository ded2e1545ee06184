"""The session browser's lists and searches, with 100,000 sessions of four messages on each store."""

import random
import time
from itertools import accumulate

from sqlalchemy import text

from engine.base.ids import new_id
from engine.store.tables.sessions import messages, sessions
from tests.bench.bench import percentile
from tests.postgres import Postgres
from tests.site import ENCRYPTION_KEY, Site, ok

SESSIONS = 100_000
BATCH = 1000

_dice = random.Random(1)
WORDS = ["".join(_dice.choices("etaoinshrdlucmfwyp", k=_dice.randint(3, 9))) for _ in range(30_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
COMMON, RARE = WORDS[:10], WORDS[10_000:]

QUERIES = {
    "list": dict,
    "list, rare agent": lambda: {"agent": "rare"},
    "list, rare channel": lambda: {"channel": "rare"},
    "list, with staff": lambda: {"state": "with_staff"},
    "list, unanswered": lambda: {"state": "unanswered", "agent": "shop"},
    "contact": lambda: {"q": f"user{_dice.randrange(SESSIONS)}@example.com"},
    "beginning of every contact": lambda: {"q": "user"},
    "rare word": lambda: {"q": _dice.choice(RARE)},
    "middling word": lambda: {"q": _dice.choice(WORDS[50:2000])},
    "common word": lambda: {"q": _dice.choice(COMMON)},
    "four letters": lambda: {"q": _dice.choice(WORDS)[:4]},
    "three words": lambda: {"q": " ".join(_dice.choices(WORDS[:200], k=3))},
    "common word, rare channel": lambda: {"q": _dice.choice(COMMON), "channel": "rare"},
    "common word, with staff": lambda: {"q": _dice.choice(COMMON), "state": "with_staff"},
}


async def run(bench):
    await measure(bench, "SQLite")
    with Postgres() as server:
        await measure(bench, "PostgreSQL", database_url=await server.new_database(), encryption_key=ENCRYPTION_KEY)


async def measure(bench, name, **settings):
    async with Site(None, data_dir=bench.folder(), **settings).running() as site:
        store = site.app.engine.store
        await site.app.engine.tasks.cancel()  # So that the indexing below is all there is to time.
        for agent in ("shop", "rare"):
            ok(await site.admin.put(f"/api/agents/{agent}/draft", json={"profile": "rehearsal", "persona": ""}))
        for first in range(0, SESSIONS, BATCH):
            await store.write(add_rows, *made_up(first))
        began = time.process_time()
        await site.app.engine.indexer.catch_up()
        print(f"\n  {name}: indexing takes {(time.process_time() - began) / SESSIONS / 4 * 1e6:.0f} µs CPU a message")
        if store.shared:  # As autovacuum would have by now.
            await store.write(lambda conn: conn.execute(text("ANALYZE")))
        for label, query in QUERIES.items():
            times = []
            for _ in range(40):
                began = time.perf_counter()
                ok(await site.admin.get("/api/search/sessions", params=query()))
                times.append((time.perf_counter() - began) * 1000)
            bench.target(f"{label}, p95 ms", percentile(times, 95), at_most=100)


def made_up(first):
    """Of 1,000 sessions, one has the rare agent, one the rare channel, 10 are with staff and 20 have a failure."""
    session_rows, message_rows = [], []
    for n in range(first, first + BATCH):
        place = {"agent": "rare" if n % 1000 == 1 else "shop", "channel": "rare" if n % 1000 == 2 else "web"}
        contact = {"key": f"k{n}", "user_id": f"user{n}@example.com", "with_staff": n % 100 == 3}
        session_rows.append({"id": (session_id := new_id("ses")), **place, **contact, "unsure_tools": {}})
        for seq, status in enumerate(["failed" if n % 50 == 4 else "answered", None, "answered", None]):
            said = " ".join(_dice.choices(WORDS, cum_weights=ZIPF, k=12 if status else 40))
            message = {"id": new_id("msg"), "role": "user" if status else "assistant", "text": said, "status": status}
            message_rows.append({"session_id": session_id, "seq": seq, **message})
    return session_rows, message_rows


def add_rows(conn, session_rows, message_rows):
    for table, rows in ((sessions, session_rows), (messages, message_rows)):
        needed = [c for c in table.c if not (c.nullable or c.primary_key or c.name in rows[0])]
        blank = {column.name: column.type.python_type() for column in needed}
        conn.execute(table.insert(), [blank | row for row in rows])
