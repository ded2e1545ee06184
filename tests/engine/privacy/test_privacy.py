"""Export, erasure and retention."""

import asyncio
import io
import json
import random
from zipfile import ZipFile

import pytest
import zstandard
from sqlalchemy import insert, update

from engine.base.units import DAY
from engine.messages.history import Entry
from engine.privacy import erasure
from engine.store.tables import whole_schema
from engine.store.tables.sessions import history
from tests.channels.platforms import File
from tests.engine.replay.replays import replayed, save_case
from tests.people import call, contact, latest_session, visitor_asks
from tests.site import ok, refused, until
from tests.standins.model import calling
from tests.standins.telegram import BOT
from tests.traces import holds, traces
from tests.visitors import SECRET, Visitor, identity, widget

pytestmark = pytest.mark.usefixtures("obedient_model")

MARKER, BYSTANDER = "Zq7marker4xk", "Xv3bystander9"
ABILITIES = {"greeting": False, "attributes": {"pet": {"access": "write"}}, "key_events": {}, "handoff": {"hours": {}}}


@pytest.fixture
async def ada(site, model, telegram):
    """A contact whose marker has got into every store that there is. Add to this when you add a store."""

    async def script(exchange):
        await (exchange.reply(f"They spoke of {MARKER}.") if exchange.is_summary else calling(exchange))

    async def say(chat, text, file=None):
        count = len(telegram.texts(chat))
        await telegram.say(chat, text, file)
        await telegram.read(chat, count + 1)

    model.script = script
    await site.profile(inputs=["file"])
    await site.publish(**ABILITIES, retention_days=30)
    await telegram.connect(site)
    visitor = Visitor(site, await widget(site, identity_secret=SECRET), identity("ada", name=MARKER))
    await say(7, f"/start {ok(await visitor.http.post('/invitation'))['code']}")
    await say(7, MARKER, File(f"{MARKER}.txt", "text/plain", MARKER.encode()))
    await say(7, call("set_attributes", pet=MARKER))
    await say(7, call("open_key_event", type="complaint", summary=MARKER))
    path = f"/api/sessions/{await latest_session(site)}"
    assert ok(await site.admin.post(f"{path}/compact"))["compacted"]
    ok(await site.admin.post(f"{path}/notes", json={"text": MARKER}))
    await say(7, "/new")
    await say(7, f"Archived {MARKER}")
    archived = await latest_session(site)
    await save_case(site, (await site.messages(archived))[0]["id"])
    await replayed(site, recent_sessions=2, cases="all")
    await say(7, "/new")
    await until(lambda: archive(site, archived))
    telegram.block(7)
    await telegram.say(7, f"Undelivered {MARKER}")
    await telegram.delivery("failed")
    await telegram.write(-1, f"@{BOT['username']} A neighbour's words")
    await telegram.read(-1)
    await telegram.write(-1, f"@{BOT['username']} {MARKER}", sender={"id": 7, "is_bot": False, "first_name": "Ada"})
    await telegram.read(-1, 2)

    await visitor_asks(visitor, call("hand_off", note=MARKER))
    ok(await visitor.post(f"{MARKER}@example.com"))
    ok(await visitor.http.post("/files", params={"name": "unsent.txt"}, content=MARKER.encode()))
    ok(await site.admin.post(f"/api/sessions/{await latest_session(site)}/messages", json={"text": MARKER}))
    await site.app.engine.indexer.catch_up()
    expected = {"messages", "history", "summaries", "outbox", "file_pieces", "message_words", "notes", "sessions"}
    assert await traces(site, MARKER) >= expected | {"key_events", "attribute_values", "cases", "replay_turns"}
    assert [name for name in await traces(site, f"Archived {MARKER}") if name == "archive_parts" or ".zst" in name]
    return (await contact(site, channel="line", user_id="7"))["id"]


async def archive(site, session_id):
    """It is refused until the last notice is marked as sent."""
    return (await site.admin.post(f"/api/sessions/{session_id}/archive")).is_success


async def bystander(site):
    agent = await site.key()
    await agent.ask(call("open_key_event", type="question", summary=BYSTANDER), user="bob")
    await site.app.engine.indexer.catch_up()
    return await traces(site, BYSTANDER) - {"stellwerk.db", "stellwerk.db-wal"}


async def let_days_pass(site, days):
    def backdate(conn):
        for table in whole_schema().tables.values():
            if times := {c.name: c - days * DAY for c in table.c if c.name in ("created_at", "updated_at")}:
                conn.execute(update(table).values(times))

    await site.app.engine.store.write(backdate)


@pytest.mark.both_stores
async def test_after_erasure_the_marker_is_nowhere_and_others_lose_nothing(site, ada):
    kept, counted = await bystander(site), ok(await site.admin.get("/api/handoffs"))["counts"]
    ok(await site.admin.delete(f"/api/contacts/{ada}"))
    assert await traces(site, MARKER) == set()
    assert await traces(site, BYSTANDER) >= kept
    assert [each["user_id"] for each in await site.sessions()] == ["bob", None]  # The group stays.
    assert len(ok(await site.admin.get("/api/handoffs"))["counts"]) == len(counted) == 2
    refused(await site.admin.delete(f"/api/contacts/{ada}"), 404, "not_found")


@pytest.mark.both_stores
async def test_after_retention_the_marker_is_nowhere_and_newer_data_stays(site, ada):
    unlimited = await site.agent("bank")
    await unlimited.ask("Kept for ever")
    await site.save("bank", retention_days=1)  # Only a draft.
    await let_days_pass(site, 29)
    before = await traces(site, MARKER) - {"stellwerk.db-wal"}
    ok(await site.admin.post("/api/retention"))
    assert await traces(site, MARKER) >= before

    kept = await bystander(site)
    await let_days_pass(site, 2)
    ok(await site.admin.post("/api/retention"))
    assert await traces(site, MARKER) == set()
    assert await traces(site, BYSTANDER) >= kept
    assert len(await unlimited.history()) == 2
    refused(await site.admin.get(f"/api/contacts/{ada}"), 404, "not_found")


async def test_an_export_has_all_of_the_contact_and_nothing_of_others(site, ada):
    await bystander(site)
    bundle = ZipFile(io.BytesIO((await site.admin.post(f"/api/contacts/{ada}/export")).content))
    entries = {name: bundle.read(name).decode() for name in bundle.namelist()}
    about = json.loads(entries["contact.json"])
    assert (about["attributes"]["pet"]["value"], len(about["key_events"])) == (MARKER, 2)
    first = json.loads(entries[min(name for name in entries if name.startswith("sessions/"))])
    [attachment] = [each for message in first["messages"] for each in message["attachments"]]
    assert entries[attachment["file"]] == first["notes"][0]["text"] == MARKER
    assert (first["summary"], first["tools"][0]["tool"]) == (f"They spoke of {MARKER}.", "set_attributes")
    replays = json.loads(entries["replays.json"])
    assert [case["question"] for case in replays["cases"]] == [f"Archived {MARKER}"]
    assert any(MARKER in turn["new"]["text"] for turn in replays["replayed"])
    assert sum('"is_group": true' in entry and MARKER in entry for entry in entries.values()) == 1
    assert not [name for name, entry in entries.items() if BYSTANDER in entry or "neighbour" in entry]


@pytest.mark.both_stores
async def test_erasure_in_the_middle_of_a_turn_ends_it_and_lets_its_caller_go(site, model):
    agent = await site.agent(key_events={})
    model.hold()
    blocking = asyncio.create_task(agent.post(MARKER, user="ada"))
    step = await model.next()
    ok(await site.admin.delete(f"/api/contacts/{(await contact(site, session=await latest_session(site)))['id']}"))
    await step.reply_with_call("open_key_event", {"type": "late", "summary": MARKER})
    assert ok(await blocking)["receipt"]["reason"] == "session_deleted"
    assert await traces(site, MARKER) == set()


async def delete_from_shared_pages(site, agent, dice):
    """Gives the traces that this leaves. Whether there are any depends on how the rows happen to lie."""
    keys = [f"s{dice.getrandbits(64)}" for _ in range(60)]
    await asyncio.gather(*(agent.ask("hello", key) for key in keys))
    ids = [session["id"] for session in await site.sessions() if session["key"] in keys]
    rows = [
        {
            "session_id": ids[n],
            "seq": seq,
            "entry": Entry("user", (MARKER if n % 2 else "") + "a" * dice.randrange(300)),
        }
        for seq in range(100, 10_000)
        for n in [dice.randrange(len(ids))]
    ]
    await site.app.engine.store.write(lambda conn: conn.execute(insert(history), rows))
    for session_id in ids[1::2]:
        await site.app.engine.transact(erasure.delete_session, session_id)
    await site.restart()
    return await traces(site, MARKER)


async def test_copies_that_sqlite_left_in_rebalanced_pages_go_too_even_after_a_crash(site):
    agent, dice = await site.agent(), random.Random(1)
    assert await until(lambda: delete_from_shared_pages(site, agent, dice)) == {"stellwerk.db"}
    await site.app.engine.eraser.scrub()
    assert await traces(site, MARKER) == set()


async def test_a_deleted_agents_contacts_go_with_the_next_retention(site):
    agent = await site.agent(attributes={"pet": {}})
    ok(await agent.http.put("/v1/users/ada/attributes", json={"pet": MARKER}))
    ok(await site.admin.delete("/api/agents/shop"))
    ok(await site.admin.post("/api/retention"))
    assert await traces(site, MARKER) == set()


def test_every_column_that_names_a_session_or_contact_goes_with_it():
    for table in whole_schema().tables.values():
        for column in table.c:
            if column.name in ("session_id", "contact_id"):
                assert [key.ondelete for key in column.foreign_keys if key.ondelete == "CASCADE"], column


def test_the_search_for_traces_sees_through_compression():
    packed = zstandard.compress(f"{'words and more ' * 50}{MARKER}".encode() * 50, 19)
    assert holds(b"header" + zstandard.compress(packed) + b"trailer", MARKER)
    assert not holds(packed, BYSTANDER)
