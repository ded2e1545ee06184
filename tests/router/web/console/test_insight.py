"""Canaries, charts, the budget and the unanswered questions in the console."""

import asyncio
from datetime import UTC, datetime, timedelta

from playwright.async_api import expect

from engine.knowledge import costs
from engine.usage import Progress
from tests.engine.insight.figures import PRICES, SHOP, fails_when_told, open_canary
from tests.engine.insight.traffic import count_turns
from tests.router.web.console.pages import button, dialog, field, link, shows, signed_in
from tests.router.web.console.test_every_page import inspect
from tests.site import ok
from tests.visitors import Visitor, share


async def test_an_editor_publishes_to_a_share_and_promotes(site, model, browser):
    await site.profile(**PRICES)
    agent = await site.agent()
    page = await signed_in(browser, site, "editor", "/agents/shop")
    await field(page, "Persona").fill("Be brief.")
    await button(page, "Publish").click()
    await dialog(page).get_by_role("radio", name="Canary").check()
    await field(page, "Percent of the sessions").fill("50")
    await inspect(page, "publish-canary")
    await button(page, "Publish now").click()
    await shows(page, "50% of the sessions · opened")

    answers = await asyncio.gather(*(agent.post("hi", f"s{n}") for n in range(20)))
    versions = [ok(answer)["reply"]["version"] for answer in answers]
    await link(page.get_by_role("navigation", name="Agent"), "Insight").click()
    turns = page.locator(".sides").get_by_role("row", name="Turns").get_by_role("cell")
    await expect(turns).to_have_text([str(versions.count(2)), str(versions.count(1))])
    await inspect(page, "canary")
    await button(page, "Promote").click()
    await expect(page.locator(".agent-status")).to_have_text("Version 2 is liveDraft matches live")

    model.script = fails_when_told
    await open_canary(site, 100, "Broken.")
    await asyncio.gather(*(agent.post("hi", f"s{n}") for n in range(20)))
    ok(await site.admin.get(f"{SHOP}/canary"))
    await page.reload()
    await shows(page, "too many of its turns failed")
    await button(page, "Set a budget").click()
    await field(page, "Budget in USD").fill("0.9")
    await button(dialog(page), "Save").click()
    await shows(page, "$1.00 of $0.90 spent this month")
    await shows(page, "The agent refuses messages until")
    await inspect(page, "canary-failed")


async def test_the_charts_show_the_figures_and_can_be_read_by_keyboard(site, browser):
    for name in ("shop", "returns"):
        await site.publish(name)
    await site.app.engine.store.write(count_turns, ["shop", "shop", "returns"], 3000, 28)
    await site.app.engine.store.write(costs.add, "help", "embeddings", Progress(prompt_tokens=5000, cost=0.25))
    page = await signed_in(browser, site, at="/insight")
    chart = page.get_by_role("figure", name="Turns", exact=True)
    await shows(chart, "3,000")
    await shows(page.get_by_role("row", name="help Embeddings 5,000"), "$0.25")
    await inspect(page, "insight")

    await field(page, "Agent").select_option("shop")
    await field(page, "Split by").select_option("channel")
    days = ok(await site.admin.get("/api/insight?agent=shop&channel=telegram"))["groups"]
    await shows(page.get_by_role("row", name="telegram"), str(sum(day["turns"] for day in days)))
    await chart.get_by_role("slider").press("ArrowLeft")
    [yesterday] = [day for day in days if day["day"] == f"{datetime.now(UTC) - timedelta(1):%Y-%m-%d}"]
    assert f"telegram {yesterday['turns']}" in await chart.get_by_role("slider").get_attribute("aria-valuetext")
    await inspect(page, "insight-channels")
    async with page.expect_download() as download:
        await link(page, "Export CSV").click()
    assert '"day","agent","version","channel","turns"' in (await (await download.value).path()).read_text()


async def test_an_unanswered_question_leads_to_its_session_and_gets_an_answer(site, browser):
    ok(await site.admin.put("/api/knowledge/faq/documents/hours.txt", content="We open at nine."))
    await site.publish(knowledge=["faq"], search_knowledge_first=False)
    visitor = Visitor(site, await share(site))
    reply = await visitor.ask("Do you sell <b>tandems</b>? " + "x" * 200)
    ok(await visitor.http.put(f"/ratings/{reply['id']}", json={"rating": "down"}))
    page = await signed_in(browser, site, "editor", "/unanswered")
    await shows(page, "Do you sell <b>tandems</b>?")
    session = (await site.sessions())[0]["id"]
    await expect(link(page, "Open session")).to_have_attribute("href", f"#/sessions/{session}")
    await inspect(page, "unanswered")
    await button(page, "Add as question and answer").click()
    await field(page, "Question").fill("Do you sell tandems?")
    await field(page, "Answer").fill("Yes, in three sizes.")
    await inspect(page, "unanswered-answer")
    await button(page, "Add").click()
    await shows(page, "Nothing is open")
    [found] = ok(await site.admin.get("/api/knowledge/faq/search?q=tandems"))["results"]
    assert "three sizes" in found["text"]
    assert ok(await site.admin.get("/api/unanswered"))["unanswered"] == []
