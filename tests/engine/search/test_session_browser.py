import pytest
from sqlalchemy import delete, func, select, text, update

from engine.store.tables.search import message_words
from engine.store.tables.sessions import messages, sessions
from tests.site import ok, refused, until

pytestmark = pytest.mark.both_stores


async def search(site, q="", **filters):
    await site.app.engine.indexer.catch_up()
    return ok(await site.admin.get("/api/search/sessions", params={"q": q, **filters}))


async def keys(site, q="", **filters):
    return [session["key"] for session in (await search(site, q, **filters))["sessions"]]


def run(site, statement):
    return site.app.engine.store.write(lambda conn: conn.execute(statement).rowcount)


async def test_words_are_found_however_they_are_typed(site):
    agent = await site.agent()
    await agent.ask("Meine Größe fehlt im Café, Bestellung #A-1234", "de", user="ada@example.com")
    await agent.ask("我的订单在哪里", "zh")
    await agent.ask("मेरा ऑर्डर कहाँ है", "hi")
    await agent.ask("filler " * 100 + "where is my parcel? " + "x" * 5000, "en")

    for q in ("GRÖSSE", "cafe fehlt", "a-1234", "bestell", "ada@example.com", "ada größe", "de"):
        assert await keys(site, q) == ["de"], q
    assert await keys(site, "订单") == await keys(site, "单") == ["zh"]
    assert await keys(site, "ऑर्डर") == ["hi"]
    for q in ("单订", "parcel größe", '" OR *', "'):* | !zzz", "%", "\\", "NEAR(q w)"):
        assert await keys(site, q) == [], q
    [found] = (await search(site, "parcel"))["sessions"]
    assert "where is my parcel?" in found["message"]["text"] and len(found["message"]["text"]) < 170


async def test_messages_are_indexed_without_being_asked(site):
    await (await site.agent()).ask("parcel")

    async def found():
        return ok(await site.admin.get("/api/search/sessions?q=parcel"))["sessions"]

    assert len(await until(found)) == 1


@pytest.mark.parametrize("q", ["", "parcel"])
async def test_filters_and_pages_narrow_lists_and_searches_alike(site, q):
    shop, bank = await site.agent(), await site.agent("bank")
    for agent, key in ((shop, "a"), (bank, "b"), (shop, "c")):
        await agent.ask("parcel", key)
    ok(await site.admin.post("/api/agents/shop/debug", json={"text": "parcel", "session": "d"}))
    c, b, _ = [session["id"] for session in (await search(site))["sessions"]]
    ok(await site.admin.post(f"/api/sessions/{c}/takeover"))
    await run(
        site, update(messages).where(messages.c.session_id == b, messages.c.role == "user").values(status="failed")
    )

    assert await keys(site, q) == ["c", "b", "a"]
    assert await keys(site, q, agent="shop", channel="@api") == ["c", "a"]
    assert await keys(site, q, channel="@debug") == ["d"]
    assert await keys(site, q, state="with_staff") == ["c"]
    assert await keys(site, q, state="unanswered") == ["b"]
    assert await keys(site, q, state="undelivered") == []
    first = await search(site, q, limit=2)
    assert [session["states"] for session in first["sessions"]] == [["with_staff"], ["unanswered"]]
    assert await keys(site, q, before=first["before"]) == ["a"]


async def test_a_session_with_many_matches_hides_no_older_one(site):
    agent = await site.agent()
    for key in "abbb":
        await agent.ask("parcel", key)
    pages = [await search(site, "parcel", limit=1)]
    while before := pages[-1].get("before"):
        pages.append(await search(site, "parcel", limit=1, before=before))
    assert [session["key"] for page in pages for session in page["sessions"]] == ["b", "b", "a"]


async def test_a_deleted_session_leaves_no_word_and_later_messages_are_found(site, store_kind, monkeypatch):
    agent, store = await site.agent(), site.app.engine.store
    monkeypatch.setattr("engine.search.index.PAGES_PER_MERGE", 1)
    await agent.ask(" ".join(f"word{number}" for number in range(4000)), "kept")
    await agent.ask("zugzwang", "gone")
    assert await keys(site, "zugzwang") == ["gone"]

    await run(site, delete(sessions).where(sessions.c.key == "gone"))
    await agent.ask("afterwards", "new")

    assert await keys(site, "zugzwang") == []
    assert await keys(site, "afterwards") == ["new"]
    holding = select(func.count()).where(message_words.c.words.contains("zugzwang"))
    assert await store.read(lambda conn: conn.scalar(holding)) == 0
    if store_kind == "sqlite":
        blocks = text("SELECT block FROM message_words_fts_data")
        assert b"ugzwang" in b"".join(await store.read(lambda conn: conn.scalars(blocks).all()))
        await site.app.engine.indexer.erase_deleted_words()
        assert b"ugzwang" not in b"".join(await store.read(lambda conn: conn.scalars(blocks).all()))


async def test_a_session_without_an_agent_is_neither_listed_nor_indexed(site):
    await (await site.agent()).ask("private")
    await run(site, update(sessions).values(agent=None))
    await run(site, delete(message_words))
    assert await keys(site) == await keys(site, "private") == []


async def test_a_receipt_names_the_messages_that_were_merged_with_it(site, model):
    agent = await site.agent()
    model.hold()
    first = await agent.send("one")
    exchange = await model.next()
    second, third = await agent.send("two"), await agent.send("three")
    await exchange.reply("1")
    await (await model.next()).reply("2 and 3")
    await agent.final(third)
    path = f"/api/sessions/{(await site.sessions())[0]['id']}/messages"

    whole = ok(await site.admin.get(f"{path}/{second['id']}/receipt"))

    assert (whole["receipt"]["status"], whole["receipt"]["version"]) == ("answered", 1)
    assert whole["merged_with"] == [{"id": third["id"], "text": "three"}]
    assert ok(await site.admin.get(f"{path}/{first['id']}/receipt"))["merged_with"] == []
    assert ok(await site.admin.get(f"{path}/{whole['receipt']['reply_id']}/delivery")) == {"delivery": None}
    refused(await site.admin.get(f"{path}/none/receipt"), 404, "not_found")


@pytest.mark.parametrize("newest", [1, 5, 5000])
async def test_the_list_is_in_the_order_of_the_latest_messages(site, monkeypatch, newest):
    monkeypatch.setattr("engine.search.session_search.NEWEST_MESSAGES", newest)
    shop = await site.agent()
    for key in "abcab":
        await shop.ask("hello", key)
    pages = [await search(site, limit=1)]
    while before := pages[-1].get("before"):
        pages.append(await search(site, limit=1, before=before))
    assert [session["key"] for page in pages for session in page["sessions"]] == await keys(site) == ["b", "a", "c"]
