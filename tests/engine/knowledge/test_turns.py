import pytest
from markdown_it import MarkdownIt

from engine.knowledge import Hit, citations
from tests.channels.platforms import drivers
from tests.knowledge import searching, texts, upload
from tests.site import ok, refused
from tests.standins.model import calling

RETURNS = "Unused goods can go back within 30 days for a full refund."
LINK = "https://shop.example/returns_(new)"
SOURCE = "[Returns](https://shop.example/returns_%28new%29)"


async def stock(site):
    ok(await upload(site, "returns.md", f"# Returns\n{RETURNS}", link=LINK))
    ok(await upload(site, "repairs.txt", "Repaired goods are ready in two days."))


async def reply_after_search(model, agent, query, reply, session="s"):
    model.hold()
    await agent.send("A question", session)
    await (await model.next()).reply_with_call("search_knowledge", {"query": query})
    events = await agent.events(session)
    await (await model.next()).reply(reply)
    return (await events.next("reply")).data["text"]


@pytest.mark.both_stores
async def test_bindings_wait_for_a_publish_and_documents_do_not(site, model):
    model.script = calling
    await stock(site)
    ok(await upload(site, "margins.txt", "Our margin on goods is 40 percent.", base="internal"))
    agent = await site.agent(knowledge=["help"])
    await site.save(knowledge=["internal"], knowledge_results=1, cite_sources=False)
    await agent.ask(searching("goods"))
    sent = model.exchanges[-1]
    assert RETURNS in sent.told and "Repaired" in sent.told and "[1]" in sent.system
    assert "margin" not in str(sent.body)

    ok(await upload(site, "returns.md", "Goods can go back within 60 days."))
    ok(await site.admin.delete("/api/knowledge/help/documents/repairs.txt"))
    ok(await site.admin.put("/api/knowledge/help", json={"description": "Rules of the shop"}))
    await agent.ask(searching("goods"), "second")
    sent = model.exchanges[-1]
    assert "60 days" in sent.told and "Rules of the shop" in sent.system
    assert "30 days" not in str(sent.body) and "Repaired" not in str(sent.body)

    ok(await site.admin.post("/api/agents/shop/publish", json={}))
    assert "Sources" not in await agent.ask(searching("goods"))
    assert "margin" in model.exchanges[-1].told and "60 days" not in str(model.exchanges[-1].body)
    assert "No search has found" in await agent.ask('read_document {"source": 1, "passage": 1}')
    await site.publish()
    await agent.ask("Hello")
    assert not model.exchanges[-1].tools


async def test_a_base_in_use_stays_and_one_that_is_gone_is_named(site):
    await site.save(knowledge=["help"])
    assert "'help'" in refused(await site.admin.post("/api/agents/shop/publish", json={}), 422, "invalid_draft")
    await stock(site)
    await site.publish(knowledge=["help"])
    assert "shop" in refused(await site.admin.delete("/api/knowledge/help"), 409, "in_use")
    await site.publish()
    ok(await site.admin.delete("/api/knowledge/help"))
    rollback = await site.admin.post("/api/agents/shop/rollback", json={"version": 1})
    assert "knowledge base 'help'" in refused(rollback, 422, "invalid_draft")
    ok(await site.admin.put("/api/knowledge/help", json={}))
    assert await texts(site, "goods") == []


async def test_a_reply_cites_what_it_used_and_nothing_else(site, model):
    await stock(site)
    agent = await site.agent(knowledge=["help"])
    cases = {
        "You have 30 days [1]. See [7] and `x[2]`.": f"\n\nSources:\n- [1] {SOURCE}",
        "Both apply [1, 2].": f"\n\nSources:\n- [1] {SOURCE}\n- [2] repairs",
        "Unused things go back within 30 days.": f"\n\nSources:\n- {SOURCE}",
        "Sorry, I found nothing on a refund for goods.": "",
    }
    for session, (reply, footer) in enumerate(cases.items()):
        assert await reply_after_search(model, agent, "refund goods", reply, str(session)) == reply + footer
    answer = await agent.send("And the repair?", "0")
    await (await model.next()).reply("Two days [2].")
    await agent.final(answer, "0")
    assert (await agent.history("0"))[-1]["text"] == "Two days [2].\n\nSources:\n- [2] repairs"


@pytest.mark.parametrize("driver", drivers(), ids=lambda driver: driver.label())
async def test_the_sources_arrive_readable_on_every_platform(site, model, driver):
    async def script(exchange):
        await (calling(exchange) if exchange.new_input else exchange.reply("You have 30 days [1]."))

    model.script, platform = script, driver()
    ok(await upload(site, "returns.md", f"# Returns\n{RETURNS}", link="https://shop.example/returns"))
    await site.publish(knowledge=["help"], greeting=False)
    async with platform.server:
        await platform.connect(site)
        await platform.say(1, searching("refund"))
        await platform.delivery("sent")
        [text] = await platform.read(1)
    assert "30 days [1]." in text and "Sources:" in text and "Returns" in text and "\\" not in text


def test_a_title_or_link_cannot_add_markup_to_the_sources():
    title = "a](https://evil.example) <b>*x*</b> ![i]"
    cited = citations.Citations([], 0, {})
    cited.refer_to([Hit("a.md", "", title, "", "https://shop.example/a)b <c>", "", 0, 1)])
    footer = cited.footer("Sources:", "[1]")
    assert MarkdownIt().renderInline(footer.partition("- ")[2]) == (
        '[1] <a href="https://shop.example/a%29b%20%3Cc%3E">a](https://evil.example) &lt;b&gt;*x*&lt;/b&gt; ![i]</a>'
    )


async def test_a_resumed_turn_cites_what_it_found_before_the_crash(process, model):
    await stock(process)
    agent = await process.agent(knowledge=["help"], language="de")
    model.hold()
    receipt = await agent.send("A question")
    await (await model.next()).reply_with_call("search_knowledge", {"query": "refund"})
    await model.next()
    await process.kill()
    await process.start()
    await (await model.next()).reply("30 Tage [1].")
    await agent.final(receipt)
    assert (await agent.history())[-1]["text"] == f"30 Tage [1].\n\nQuellen:\n- [1] {SOURCE}"


async def test_the_model_reads_on(site, model):
    model.script = calling
    ok(await upload(site, "steps.md", "".join(f"## Step {n}\nDo thing{n}.\n" for n in range(1, 8))))
    agent = await site.agent(knowledge=["help"], search_knowledge_first=False, knowledge_results=1)
    found = await agent.ask(searching("thing2"))
    assert 'According to "steps > Step 2" [1]:\n"Do thing2."\n(steps.md, passage 2 of 7)' in found
    more = await agent.ask('read_document {"source": 1, "passage": 3}')
    assert [f"thing{n}" in more for n in (2, 3, 6, 7)] == [False, True, True, False]
    assert "Nothing was found" in await agent.ask(searching("zebra"))


async def test_an_added_answer_is_found_and_the_rehearsal_profile_quotes_it(site, monkeypatch):
    monkeypatch.setattr("engine.models.rehearsal.SECONDS_PER_WORD", 0)
    for answer in ("No.", "Yes, on a lead."):
        body = {"question": "Are dogs allowed?", "answer": answer, "link": "https://shop.example/dogs"}
        ok(await site.admin.post("/api/knowledge/help/answers", json=body))
    assert await texts(site, "dog") == ["Are dogs allowed?\n\nYes, on a lead."]
    agent = await site.agent(profile="rehearsal", knowledge=["help"])
    assert (await agent.ask("May I bring my dog?")).endswith(
        "> Are dogs allowed? Yes, on a lead. [1]\n\nSources:\n- [1] [Are dogs allowed?](https://shop.example/dogs)"
    )
    assert (await agent.ask("Hello")).endswith("1. Hello")
