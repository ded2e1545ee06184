"""The tool that filters, sorts and counts a sheet's rows."""

import json
import operator
import random
import re

import openpyxl
import pytest
from alembic import command
from sqlalchemy import func, select, text

from engine.store import open_store
from engine.store.tables.knowledge import packs
from tests.engine.backup.test_restore import backed_up, restored, resume
from tests.knowledge import saved, upload
from tests.site import Site, ok, until
from tests.standins.model import calling

BIKES = """Model;Type;Price;Weight;In stock;Since
Loire;Gravel;899,00 €;9,5 kg;yes;04.03.2027
Rhône;Road;1.299,00 €;8200 g;yes;15.01.2027
Elbe;Gravel;649 €;11 kg;no;01.02.2026
Oder;City;1.099 €;14 kg;yes;
Main 100%;City;on request;13 kg;yes;31.12.2026
Saar;City;89,90 €;15 kg;yes;01.01.2027
Total;;4.035,90 €;;;
"""
AS_RELEASED = [
    """INSERT INTO resources (kind, owner, name, url, config, secrets, updated_at)
    VALUES ('knowledge base', '', 'help', '', '{}', :none, 1)""",
    "INSERT INTO knowledge_bases (name, revision, passages, languages) VALUES ('help', 1, 0, 'e')",
    """INSERT INTO knowledge_documents
    (base_id, source, name, state, title, digest, size, passages, progress, space, lease_until, updated_at)
    VALUES (1, '', 'Old.CSV', 'live', 'Old', 'd', 1, 0, 1, '', 0, 0)""",
]


def where(*conditions, **more):
    return {"where": [dict(zip(("column", "operator", "value"), each, strict=False)) for each in conditions], **more}


class Asker:
    """Has the model make each call in a session of its own, and gives the result as the model gets it."""

    def __init__(self, agent, model):
        self._agent, self._model = agent, model
        model.script = calling

    async def __call__(self, arguments):
        await self._agent.ask(f"filter_table {json.dumps(arguments)}", f"s{len(self._model.exchanges)}")
        return self._model.exchanges[-1].texts("tool")[-1]

    async def models(self, arguments):
        return re.findall(r"Model: (\w+)", await self(arguments))


@pytest.mark.both_stores
async def test_rows_are_filtered_sorted_and_counted_by_their_values(site, model):
    ok(await upload(site, "bikes.csv", BIKES))
    ask = Asker(await site.agent(knowledge=["help"], search_knowledge_first=False), model)
    for arguments, expected in [
        (where(("Price", "<", 900), ("In stock", "=", True)), "Loire Saar"),
        (where(("price", ">=", "1099 EUR"), table="bikes"), "Rhône Oder"),
        (where(("Price", "=", 89.9)), "Saar"),
        (where(("Price", "=", "On request")), "Main"),
        (where(("Price", "is unclear")), "Main"),
        (where(("Weight", "<", "10 kg"), sort_by="Weight"), "Rhône Loire"),
        (where(("Since", ">", "2026-12-31"), sort_by="Since", descending=True), "Loire Rhône Saar"),
        (where(("Since", "is empty")), "Oder"),
        (where(("Model", "one of", "rhone | ELBE")), "Rhône Elbe"),
        (where(("Model", "contains", "%")), "Main"),
        (where(("Type", "!=", "city"), ("in_stock", "!=", "no")), "Loire Rhône"),
        (where(sort_by="Price", descending=True), "Rhône Oder Loire Elbe Saar Main"),
        (where(sort_by="Model", skip=1, limit=2), "Loire Main"),
    ]:
        assert await ask.models(arguments) == expected.split(), arguments
    result = await ask(where(("Price", "<", 900), sort_by="Price", limit=2))
    assert '3 of the 6 rows of "bikes.csv" match. Given here, in this order, are its passages 6, 3.' in result
    assert "`skip` 2" in result and '1 more may match, but "Price" has no clear value' in result
    assert await ask(where(("Type", "=", "City"), limit=0)) == '3 of the 6 rows of "bikes.csv" match.'


async def test_a_wrong_call_is_told_what_to_write_instead(site, model):
    book = openpyxl.Workbook()
    for row in (
        ["Part", "Net price", "Gross price", "Tax", "Stock"],
        ["Bell", 5, 6, 0.19, 0],
        ["Book", 9, 10, 0.07, 2],
    ):
        book.active.append(row)
        book.active.cell(book.active.max_row, 4).number_format = "0%"
    ok(await upload(site, "bikes.csv", BIKES))
    ok(await upload(site, "parts.xlsx", saved(book)))
    ask = Asker(await site.agent(knowledge=["help"], search_knowledge_first=False), model)
    for arguments, advice in [
        ({}, 'one of: "bikes.csv", "parts.xlsx"'),
        ({"table": "bikes", "filter": "Price < 900"}, "'filter' was unexpected"),
        (where(("Cost", "<", 9), table="bikes"), 'Use one of: "Model", "Type", "Price"'),
        (where(("price", "<", 9), table="parts"), 'Use one of: "Net price", "Gross price".'),
        (where(("Price", "under", 9), table="bikes"), "'<', '<='"),
        (where(("Price", "<"), table="bikes"), "needs a `value`"),
        (where(("Price", "<", "cheap"), table="bikes"), "a plain number"),
        (where(("Price", "<", "1.000"), table="bikes"), "two ways"),
        (where(("Price", "<", "$900"), table="bikes"), "is in EUR"),
        (where(("Since", "<", "03/04/2027"), table="bikes"), "such as 2027-03-04"),
        (where(("Type", ">", 1), table="bikes"), "holds text"),
        (where(("Type", "=", "Gravel bike"), table="bikes"), 'Try "contains"'),
        (where(("Stock", "=", "yes"), table="parts"), 'use ">" and 0'),
        (where(("Tax", ">", "10%"), table="parts"), "Part: Bell"),
    ]:
        assert advice in await ask(arguments), arguments


@pytest.mark.both_stores
async def test_the_tool_and_its_rows_come_and_go_with_the_document(site, model):
    model.script = calling
    ok(await upload(site, "faq.csv", "Question,Answer\nDo you ship?,Yes.\nDo you repair?,No.\n"))
    agent = await site.agent(knowledge=["help"], search_knowledge_first=False)
    ok(await upload(site, "margins.csv", "Model,Margin\nLoire,40\nElbe,30\n", base="internal"))
    await agent.ask("Hello")
    assert "filter_table" not in str(model.exchanges[-1].body)

    ok(await upload(site, "bikes.csv", BIKES))
    call = f"filter_table {json.dumps(where(('Type', '=', 'Road')))}"
    assert "[1] bikes" in await agent.ask(call)
    before = model.exchanges[-1]
    assert '"Type" (one of "City", "Gravel", "Road"); "Price" (number in EUR)' in before.system
    assert "Margin" not in before.system
    await agent.ask("Thank you")
    assert (model.exchanges[-1].system, model.exchanges[-1].tools) == (before.system, before.tools)

    ok(await upload(site, "bikes.csv", "Type,Model\nRoad,Inn\nCity,Isar\n"))
    assert "Model: Inn" in await agent.ask(call, "other")
    ok(await site.admin.delete("/api/knowledge/help/documents/bikes.csv"))
    await agent.ask("Anything else?")
    assert "filter_table" not in model.exchanges[-1].tools
    assert "1.299,00" in before.texts("tool")[0] and "1.299,00" not in str(model.exchanges[-1].texts("tool"))

    async def are_swept():
        left = select(func.count(packs.c.document_id.distinct()))
        return await site.app.engine.store.read(lambda conn: conn.scalar(left)) == 1

    await until(are_swept)


async def test_many_tables_take_little_of_a_request_and_can_all_be_asked(site, model):
    header = ",".join(f"Measure {number}" for number in range(20))
    tables = (f"List {n}\nModel,Size {n},{header}\nA{n}{',1' * 21}\nB{',2' * 21}\n" for n in range(60))
    ok(await upload(site, "lists.csv", "\n".join(tables)))
    ask = Asker(await site.agent(knowledge=["help"], search_knowledge_first=False), model)
    result = await ask({"table": "List 59"})
    assert '"Measure 19" (number)' in result and "Model: A59" in result
    assert len(model.exchanges[-1].system) < 6000 and "There are more tables" in model.exchanges[-1].system


async def test_random_filters_give_what_a_plain_loop_gives(site, model):
    """Some rows take several passages, and a total stands among them, so a row's number is not its passage's."""
    chance = random.Random(3)
    rows = [
        (f"M{n}", chance.randint(1, 400), chance.randint(0, 3), "word " * chance.choice([1] * 30 + [300]))
        for n in range(600)
    ]
    lines = [",".join(map(str, row)) for row in rows]
    ok(await upload(site, "a.csv", "\n".join(["Model,Price,Stock,About", *lines[:9], "Subtotal,7,7,", *lines[9:]])))
    ask = Asker(await site.agent(knowledge=["help"], search_knowledge_first=False), model)
    signs = {"<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
    for _ in range(12):
        sign, price, stock = chance.choice(list(signs)), chance.randint(1, 400), chance.randint(0, 3)
        descending, skip = chance.random() < 0.5, chance.choice([0, 7])
        expected = [row for row in rows if signs[sign](row[2], stock) and row[1] < price]
        expected.sort(key=lambda row: row[1], reverse=descending)
        page = {"sort_by": "Price", "descending": descending, "skip": skip, "limit": 8}
        result = await ask(where(("Stock", sign, stock), ("Price", "<", price), **page))
        assert result.startswith(f"{len(expected)} of the 600 rows")
        assert [*dict.fromkeys(re.findall(r"Model: (\w+)", result))] == [row[0] for row in expected[skip:][:8]]


async def test_a_result_names_the_tables_that_it_leaves_out(site, model):
    ok(await upload(site, "bikes.csv", BIKES))
    ok(await upload(site, "tandems.csv", "Model,Price\nDuo,800\n"))
    ask = Asker(await site.agent(knowledge=["help"], search_knowledge_first=False), model)
    assert 'were not looked at: "tandems.csv"' in await ask(where(("Price", "<", 900), table="bikes"))
    assert "tandems" not in await ask(where(("Weight", "<", 12), table="bikes"))
    assert await ask.models(where(("Price", "<", 900), table="tandems")) == ["Duo"]


@pytest.mark.both_stores
async def test_rows_come_back_with_a_backup(site, model):
    ok(await upload(site, "bikes.csv", BIKES))
    agent = await site.agent(knowledge=["help"], search_knowledge_first=False)
    file = await backed_up(site)
    ok(await site.admin.delete("/api/knowledge/help/documents/bikes.csv"))
    await restored(site, file)
    await resume(site)
    assert await Asker(agent, model).models(where(("Price", "<", 700))) == ["Elbe", "Saar"]


@pytest.mark.both_stores
async def test_a_sheet_that_the_first_release_stored_is_named_until_it_is_uploaded_again(
    request, settings, model, monkeypatch
):
    if "database_url" in settings:
        settings["database_url"] = await request.getfixturevalue("postgres").new_database(migrated=False)
    else:
        (settings["data_dir"] / "stellwerk.db").unlink()
    upgrade = command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, "0002"))
        store = await open_store(settings["data_dir"], settings.get("database_url"))
    await store.write(lambda conn: [conn.execute(text(each), {"none": b""}) for each in AS_RELEASED])
    await store.close()
    warning = 'The rows of "Old.CSV" cannot be filtered or counted'
    async with Site(model, **settings).running() as site:
        agent = await site.agent(knowledge=["help"], search_knowledge_first=False)
        await agent.ask("Hello")
        assert warning in model.exchanges[-1].system and "filter_table" not in model.exchanges[-1].tools
        ok(await upload(site, "bikes.csv", BIKES))
        ask, cheap = Asker(agent, model), where(("Price", "<", 900), table="bikes")
        assert warning in await ask(cheap)
        ok(await upload(site, "Old.CSV", "Model,Price\nDuo,800\n"))
        assert warning not in await ask(cheap) + model.exchanges[-1].system
