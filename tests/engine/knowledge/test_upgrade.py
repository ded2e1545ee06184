"""What becomes of the documents that 0.1.0 stored."""

import asyncio

import pytest
from alembic import command
from sqlalchemy import text

from engine.knowledge import reindex
from engine.store import open_store
from tests.engine.knowledge.test_web_sources import HelpCentre, page
from tests.knowledge import settled, texts, upload
from tests.site import Site, ok, until

LAST_OF_THE_RELEASE = "0002"
PARTS = "SKU,Product\nCH-2044,Chain\n"
MARK = "UPDATE knowledge_documents SET outdated = true WHERE id = :id"
# By name: a document's text, and the terms that 0.1.0 made of it.
STORED = {
    "Parts.CSV": ("SKU: CH-2044\nProduct: Chain", "1e4sku 1e4ch 1x42044 1e4product 1e4chain"),
    "frakt.txt": ("Frakten är gratis för medlemmarna och tar tre dagar.", "1e4frakten 1e4medlemmarna"),
    "plain.md": ("We refund the price.", "1e4refund 1e4price"),
    "table.md": ("| Size | Height |\n|---|---|\n| M | 170 |", "1e4size 1e4height"),
}


def store_as_released(conn, url):
    def add(table, **values):
        names = ", ".join(values)
        conn.execute(text(f"INSERT INTO {table} ({names}) VALUES (:{names.replace(' ', ' :')})"), values)

    add("resources", kind="knowledge base", owner="", name="help", url="", config="{}", secrets=b"", updated_at=1)
    add("knowledge_bases", name="help", revision=1, passages=5, languages="de")
    source = f'{{"url": "{url}", "refresh_hours": null}}'
    add("knowledge_sources", base_id=1, name="site", settings=source, fetched=1, problems="[]")
    same = {"base_id": 1, "state": "live", "title": "", "digest": "d", "size": 1, "passages": 1, "progress": 1}
    for number, (name, (content, terms)) in enumerate({**STORED, url: ("Misread", "1e4misread")}.items(), 1):
        rest = {"source": "site" if name == url else "", "space": "", "lease_until": 0, "updated_at": 0}
        add("knowledge_documents", name=name, **same, **rest)
        add("knowledge_passages", document_id=number, position=0, heading="", text=content, terms=terms)


@pytest.fixture
async def centre(request, settings, monkeypatch):
    """Leaves the database as 0.1.0 had it, and gives the website of its web source."""
    if "database_url" in settings:
        settings["database_url"] = await request.getfixturevalue("postgres").new_database(migrated=False)
    else:
        (settings["data_dir"] / "stellwerk.db").unlink()
    upgrade = command.upgrade
    async with HelpCentre() as centre:
        centre.pages["/"] = page("tandems")
        with monkeypatch.context() as patch:
            patch.setattr(command, "upgrade", lambda config, _: upgrade(config, LAST_OF_THE_RELEASE))
            store = await open_store(settings["data_dir"], settings.get("database_url"))
        await store.write(store_as_released, f"{centre.url}/")
        await store.close()
        yield centre


async def outdated(site):
    listed = ok(await site.admin.get("/api/knowledge/help/documents", params={"outdated": True}))["documents"]
    assert all(document["outdated"] for document in listed)
    assert len(listed) == ok(await site.admin.get("/api/knowledge/help"))["outdated"]
    return sorted(document["name"] for document in listed)


@pytest.mark.both_stores
async def test_they_are_found_throughout_gain_new_terms_and_say_if_they_should_be_read_again(
    centre, model, settings, monkeypatch
):
    may_begin, index_anew = asyncio.Event(), reindex.index_anew

    async def held_back(*arguments):
        await may_begin.wait()
        await index_anew(*arguments)

    async def done():
        return not await site.app.engine.store.read(reindex.waiting)

    monkeypatch.setattr(reindex, "index_anew", held_back)
    async with Site(model, **settings).running() as site:
        assert (await settled(site))["state"] == "ready"
        assert await texts(site, "misread tandem") == ["All about tandems."]
        for query, name in {"chains": "Parts.CSV", "medlemmarna": "frakt.txt", "refunded": "plain.md"}.items():
            assert await texts(site, query) == [STORED[name][0]]
        assert await texts(site, "medlemmar") == []

        may_begin.set()
        await until(done)
        for query, name in {"ch2044": "Parts.CSV", "medlemmar": "frakt.txt", "refunded": "plain.md"}.items():
            assert await texts(site, query) == [STORED[name][0]]
        assert ok(await site.admin.get("/api/knowledge/help"))["languages"] == ["en", "sv"]

        assert await outdated(site) == ["Parts.CSV", "table.md"]
        first = ok(await upload(site, "Parts.CSV", PARTS))
        await site.app.engine.store.write(lambda conn: conn.execute(text(MARK), first))
        assert ok(await upload(site, "Parts.CSV", PARTS))["id"] != first["id"], "Even if its text is the same."
        ok(await site.admin.delete("/api/knowledge/help/documents/table.md"))
        assert await outdated(site) == await texts(site, "height") == []
