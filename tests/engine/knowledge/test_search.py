import asyncio
from importlib.util import find_spec

import pytest

from tests.knowledge import search, texts, upload
from tests.site import ok, refused, until
from tests.standins.embeddings import Embeds
from tests.standins.model import USAGE

PASSAGES = {
    "returns": "You can return unused goods within 30 days, and we refund the price.",
    "shop": "What is it that you can do in the shop? You can do all that you would like to do in the shop.",
    "versand": "Die Versandkosten betragen 4,90 Euro, und wir liefern mit der Post.",
    "garantie": "Für den Rahmen gilt eine Garantie von zehn Jahren.",
    "häuser": "In unseren Häusern an der Hauptstraße gibt es alle Größen.",
    "café": "Le café est fermé pendant les fêtes de Noël.",
    "中文": "订单满五十元免运费，退货请在三十天内申请。",
    "日本語": "営業時間は午前九時から午後六時までです。ヘルメットも販売しています。",
    "code": "Spare part XK-4711 fits all models.",
}
QUESTIONS = {
    "What can I do about returning it?": "returns",
    "refunded": "returns",
    "Was kostet der Versand?": "versand",
    "Rahmengarantie": "garantie",
    "Haus": "häuser",
    "GROESSE": "häuser",
    "Hauptstrasse": "häuser",
    "cafe ferme noel": "café",
    "cafe\u0301": "café",
    "怎么退货？": "中文",
    "营业": None,
    "営業時間を教えてください": "日本語",
    "ﾍﾙﾒｯﾄ": "日本語",
    "xk 4711": "code",
    "what is the": None,
    "\"zebra* OR (NEAR' & !:": None,
}


@pytest.mark.both_stores
async def test_questions_find_their_passage_in_each_language(site):
    ok(await upload(site, "all.md", "".join(f"## {n}\n{text}\n" for n, text in enumerate(PASSAGES.values()))))
    for question, wanted in QUESTIONS.items():
        assert (await texts(site, question))[:1] == ([PASSAGES[wanted]] if wanted else []), question


@pytest.mark.both_stores
async def test_a_rare_word_outweighs_a_common_one_and_other_bases_stay_out(site):
    rows = "".join(f"Item {number},bicycle with a bell,9\n" for number in range(300))
    ok(await upload(site, "items.csv", f"Name,Text,Price\n{rows}Special,a tandem,9\n"))
    ok(await upload(site, "secret.txt", "tandem tandem bicycle", base="other"))
    for _ in range(2):  # The second time, the common word's list comes from memory.
        found = await search(site, "bicycle tandem")
        assert "Special" in found[0]["text"] and {each["document"] for each in found} == {"items.csv"}
    ok(await upload(site, "new.txt", "bicycle " * 20))
    assert (await search(site, "bicycle"))[0]["document"] == "new.txt"


@pytest.fixture
async def embeddings(site):
    async with Embeds() as server:
        await site.profile("embed", base_url=f"{server.url}/v1", api_key="sk-embed")
        yield server


async def embedded(site):
    async def done():
        return not ok(await site.admin.get("/api/knowledge/help"))["without_vectors"]

    await until(done)


@pytest.mark.both_stores
async def test_an_embedding_profile_finds_by_meaning_what_was_there_before_and_what_comes(site, embeddings):
    filler = "".join(f"Item {number},in stock,9\n" for number in range(500))
    ok(await upload(site, "a.csv", f"Name,Text,Fee\n{filler}Returns,We refund the price,0\n"))
    assert await texts(site, "money back") == []
    ok(await site.admin.put("/api/knowledge/help", json={"embedding_profile": "embed"}))
    await embedded(site)
    [found] = await search(site, "money back")
    assert "refund" in found["text"] and found["found_by"] == ["meaning"]
    assert await texts(site, "money back", mode="keyword") == []
    ok(await upload(site, "b.txt", "We mend a tyre at once."))
    assert await texts(site, "puncture") == ["We mend a tyre at once."]
    assert "Item 77\n" in (await texts(site, "? 77"))[0]
    assert await texts(site, "? zebra") == []
    ok(await upload(site, "b.txt", "We are open all day."))
    assert await texts(site, "puncture") == []

    await site.profile("embed", base_url=f"{embeddings.url}/v1", model="turned")
    ok(await site.admin.put("/api/knowledge/help", json={"embedding_profile": "embed"}))
    await embedded(site)
    assert await texts(site, "hours") == ["We are open all day."]


async def test_a_turn_pays_for_the_embedding_of_its_query(site, embeddings):
    ok(await site.admin.put("/api/knowledge/help", json={"embedding_profile": "embed"}))
    agent = await site.agent(knowledge=["help"])
    assert ok(await agent.post("My money?"))["reply"]["usage"]["prompt_tokens"] == 1000 + USAGE["prompt_tokens"]


@pytest.mark.both_stores
async def test_the_embeddings_of_documents_are_counted_on_their_base_and_beside_the_agents(site, embeddings):
    async def in_insight(**query):
        return ok(await site.admin.get("/api/insight", params=query))["knowledge"]

    await site.profile("embed", base_url=f"{embeddings.url}/v1", input_price=20, output_price=0)
    ok(await site.admin.put("/api/knowledge/help", json={"embedding_profile": "embed"}))
    for name in ("a.txt", "b.txt"):
        ok(await upload(site, name, "We refund the price."))
    await embedded(site)
    spent = [{"base": "help", "work": "embeddings", "tokens": 2000, "cost": 0.04}]
    assert ok(await site.admin.get("/api/knowledge/help"))["spent"] == spent
    ok(await site.admin.delete("/api/knowledge/help"))
    assert await in_insight() == spent
    assert await in_insight(until="2020-01-01") == await in_insight(version=0) == []


async def test_while_the_embedding_model_fails_keywords_answer_and_the_cause_is_shown(site, embeddings):
    refused(await site.admin.put("/api/knowledge/help", json={"embedding_profile": "none"}), 422, "invalid_request")
    ok(await site.admin.put("/api/knowledge/help", json={"embedding_profile": "embed"}))
    embeddings.down = True
    ok(await upload(site, "a.txt", "We refund the price."))
    answer = ok(await site.admin.get("/api/knowledge/help/search", params={"q": "refund"}))
    assert len(answer["results"]) == 1 and "No credit" in answer["problem"]
    assert "No credit" in ok(await site.admin.get("/api/knowledge/help"))["embedding_problem"]
    embeddings.down = False
    assert await texts(site, "refund") == ["We refund the price."]
    ok(await site.admin.put("/api/knowledge/help", json={"embedding_profile": "embed"}))
    await embedded(site)
    assert await texts(site, "money") == ["We refund the price."]


@pytest.mark.both_stores
async def test_uploads_of_one_name_at_once_leave_one_version(site):
    for answer in await asyncio.gather(*(upload(site, "a.txt", f"Edition {number}") for number in range(4))):
        ok(answer)
    assert len(await texts(site, "edition")) == ok(await site.admin.get("/api/knowledge/help"))["passages"] == 1


async def test_a_local_model_that_cannot_be_loaded_is_named(site, tmp_path):
    site.settings["embedding_model"] = str(tmp_path)
    await site.restart()
    ok(await site.admin.put("/api/knowledge/help", json={"local_embeddings": True}))
    ok(await upload(site, "a.txt", "We refund the price."))
    problem = ok(await site.admin.get("/api/knowledge/help"))["embedding_problem"]
    assert ("has no tokenizer.json" if find_spec("onnxruntime") else "stellwerk[embeddings]") in problem
    assert await texts(site, "refund") == ["We refund the price."]
