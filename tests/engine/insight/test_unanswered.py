"""What the agent could not answer."""

import base64
import csv
import io

import pytest
from sqlalchemy import delete

from engine.insight import questions
from engine.store.tables.sessions import sessions
from tests.engine.insight.figures import SHOP, totals
from tests.site import ok, refused
from tests.visitors import Visitor, share


async def entries(site, *names, **query):
    found = ok(await site.admin.get("/api/unanswered", params=query))["unanswered"]
    return [tuple(entry[name] for name in names) for entry in found]


async def take_over_latest(site):
    ok(await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/takeover"))


@pytest.mark.both_stores
async def test_thumbs_down_and_handoffs_stand_in_one_list_until_they_are_dealt_with(site):
    agent, visitor = await site.agent(), Visitor(site, await share(site))
    rating = f"/ratings/{(await visitor.ask('Do you sell tandems?'))['id']}"
    ok(await visitor.post("Hello?"))
    ok(await visitor.http.put(rating, json={"rating": "down"}))
    await agent.ask("My brakes fail.")
    await take_over_latest(site)
    ok(await site.admin.post(f"{SHOP}/debug", json={"text": "Only a test."}))
    await take_over_latest(site)
    assert await entries(site, "kind", "channel", "version", "question", "reply") == [
        ("handoff", "@api", 1, "My brakes fail.", "You said: My brakes fail."),
        ("thumbs_down", "link", 1, "Do you sell tandems?", "You said: Do you sell tandems?"),
    ]
    first = ok(await site.admin.get("/api/unanswered", params={"limit": 1}))
    assert await entries(site, "kind", before=first["before"]) == [("thumbs_down",)]
    assert (await entries(site, "kind", kind="handoff"), await entries(site, "id", agent="x")) == ([("handoff",)], [])

    ok(await site.admin.delete(f"/api/unanswered/{first['unanswered'][0]['id']}"))
    refused(await site.admin.delete(f"/api/unanswered/{first['unanswered'][0]['id']}"), 404, "not_found")
    ok(await visitor.http.put(rating, json={"rating": "up"}))
    assert await entries(site, "id") == []

    ok(await visitor.http.put(rating, json={"rating": "down"}))
    assert (await entries(site, "id"))[0][0] > first["unanswered"][0]["id"]
    await site.app.engine.store.write(lambda conn: conn.execute(delete(sessions)))
    assert await entries(site, "id") == []


@pytest.mark.both_stores
async def test_an_empty_search_and_the_agents_own_handoff_are_listed(site, model):
    ok(await site.admin.put("/api/knowledge/faq/documents/hours.txt", content="We open at nine."))
    agent = await site.agent(knowledge=["faq"], handoff={})
    model.hold()
    await agent.send("When do you open?")
    await (await model.next()).reply_with_call("search_knowledge", {"query": "open"})
    last_step = await model.next()
    waiting = [await agent.send(text) for text in ("One more thing.", "Do you sell tandems?")]
    await last_step.reply("At nine.")
    for query in ("tandem", "zweisitzer"):
        await (await model.next()).reply_with_call("search_knowledge", {"query": query})
    await (await model.next()).reply("I do not know.")
    await agent.final(waiting[-1])
    receipt = await agent.send("A person, please.")
    await (await model.next()).reply_with_call("hand_off", {"note": "Tandems."})
    await agent.final(receipt)
    assert await entries(site, "kind", "question", "query", "reply") == [
        ("handoff", "A person, please.", None, None),
        ("empty_search", "One more thing.\nDo you sell tandems?", "tandem", "I do not know."),
    ]
    assert await totals(site, "turns", "handoffs", "total_tokens") == (3, 1, 18 * len(model.exchanges))


async def test_a_file_alone_is_no_question_and_is_shown_by_its_name(site):
    ok(await site.admin.put("/api/knowledge/faq/documents/hours.txt", content="We open at nine."))
    await site.profile(inputs=["file"])
    agent = await site.agent(knowledge=["faq"], inputs=["file"])
    form = {"name": "form.txt", "data": base64.b64encode(b"Which tandem was bought?").decode()}
    assert "Which tandem" in await agent.ask("", attachments=[form])
    assert await entries(site, "kind") == []
    await take_over_latest(site)
    await agent.ask("Do you sell unicycles?", "other", attachments=[form])
    assert await entries(site, "kind", "question") == [
        ("empty_search", "Do you sell unicycles?"),
        ("handoff", "[form.txt]"),
    ]


async def test_a_contacts_text_stays_text_in_a_spreadsheet(site):
    agent = await site.agent()
    texts = ["=1+1", "+49 40 123", "-2", "@SUM(A1)", " \t=1", "a;=1+1", 'a\n"=1', 'Größe "XL", 自転車']
    for n, text in enumerate(texts):
        await agent.ask(text, f"s{n}")
        await take_over_latest(site)
    response = await site.admin.get("/api/unanswered.csv")
    assert response.content.startswith(b"\xef\xbb\xbf") and "attachment" in response.headers["Content-Disposition"]
    file = response.content.decode("utf-8-sig")
    questions = [row["question"] for row in csv.DictReader(io.StringIO(file, newline=""))][::-1]
    assert [question.replace("'", "") for question in questions] == texts
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(file, newline=""), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize(
    ("last", "is_skipped"),
    [
        ("mia@example.com", True),
        ("Sure, my e-mail is mia@example.com. Thanks!", True),
        ("Ja bitte: +49 40 123456", True),
        ("Change my email to mia@example.com", False),
        ("Is it mia@example.com?", False),
        ("人と話したい", False),
    ],
)
def test_an_address_a_number_or_a_yes_asks_nothing(last, is_skipped):
    assert questions.asks_nothing(last) is is_skipped


@pytest.mark.both_stores
async def test_an_answer_takes_off_the_equal_questions_of_the_agents_that_will_find_it(site):
    for base in ("faq", "next"):
        ok(await site.admin.put(f"/api/knowledge/{base}", json={}))
    shop = await site.agent(knowledge=["faq"], search_knowledge_first=False)
    other = await site.agent("other")
    await site.save(knowledge=["next"])
    said = [
        (shop, ["Öffnungszeiten?"]),
        (shop, ["Hello", "öffnungszeiten", "mia@example.com"]),
        (shop, ["When are you open?"]),
        (shop, ["Öffnungszeiten am Sonntag?"]),
        (shop, ["noah@example.com"]),
        (other, ["Öffnungszeiten?"]),
    ]
    for n, (agent, texts) in enumerate(said):
        for text in texts:
            await agent.ask(text, f"s{n}")
        ok(await site.admin.post(f"/api/sessions/{(await site.sessions(agent.name))[0]['id']}/takeover"))
    listed = (await entries(site, "id", "question"))[::-1]
    assert listed[1][1] == "öffnungszeiten"

    answer = {"question": "When are you open", "answer": "At nine.", "unanswered": listed[0][0]}
    refused(await site.admin.post("/api/knowledge/next/answers", json=answer), 409, "base_not_live")
    ok(await site.admin.post("/api/knowledge/faq/answers", json=answer))
    assert (await entries(site, "id", "question"))[::-1] == listed[3:]
