"""The desk, the contacts and an erasure on SQLite, with 100,000 sessions of four messages and a contact for each."""

import time

from engine.store.tables.contacts import attribute_values, contacts, identities
from engine.store.tables.desk import handoffs
from tests.bench.bench import percentile
from tests.bench.benchmarks.search import BATCH, SESSIONS, add_rows, made_up
from tests.site import Site, ok

QUERIES = {
    "desk, 1,000 waiting": "/api/desk",
    "contacts": "/api/contacts",
    "contacts, searching": "/api/contacts?q=user4711@",
    "one contact": "/api/contacts/con_4711",
    "handoff counts": "/api/handoffs",
}


async def run(bench):
    async with Site(None, data_dir=(folder := bench.folder())).running() as site:
        await site.app.engine.tasks.cancel()
        for agent in ("shop", "rare"):
            ok(await site.admin.put(f"/api/agents/{agent}/draft", json={"profile": "rehearsal", "persona": ""}))
        for first in range(0, SESSIONS, BATCH):
            await site.app.engine.store.write(add_contacts, first, *made_up(first))
        for label, path in QUERIES.items():
            times = [await milliseconds(site.admin.get(path)) for _ in range(20)]
            bench.target(f"{label}, p95 ms", percentile(times, 95), at_most=200)
        megabytes = (folder / "stellwerk.db").stat().st_size / 1e6
        taken = await milliseconds(site.admin.delete("/api/contacts/con_4711"))
        print(f"  an erasure takes {taken:,.0f} ms in a file of {megabytes:,.0f} MB")


async def milliseconds(request):
    began = time.perf_counter()
    ok(await request)
    return (time.perf_counter() - began) * 1000


def add_contacts(conn, first, session_rows, message_rows):
    add_rows(conn, session_rows, message_rows)
    rows = {contacts: [], identities: [], attribute_values: [], handoffs: []}
    for number, session in enumerate(session_rows, first):
        contact, place = f"con_{number}", {name: session[name] for name in ("agent", "channel")}
        rows[contacts].append({"id": contact, "name": f"Person {number}", "is_trial": False, "created_at": 0})
        rows[identities].append({**place, "user_id": session["user_id"], "verified": False, "contact_id": contact})
        value = {"name": "plan", "value": "gold", "source": "api", "updated_at": 0}
        rows[attribute_values].append({"contact_id": contact, **value})
        if session["with_staff"]:
            asked = {"asked_in": session["id"], "asked_at": time.time(), "reason": "agent"}
            rows[handoffs].append({"id": f"hand_{number}", **place, **asked})
    for table, some in rows.items():
        conn.execute(table.insert(), some)
