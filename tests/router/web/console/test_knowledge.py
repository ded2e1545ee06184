from playwright.async_api import expect
from sqlalchemy import update

from engine.store.tables.knowledge import documents
from tests.knowledge import pdf, texts
from tests.router.web.console.pages import button, dialog, field, publish, shows, signed_in
from tests.router.web.console.test_every_page import inspect
from tests.site import ok
from tests.standins.embeddings import Embeds
from tests.standins.responses import ResponsesModel
from tests.standins.website import Website

FAQ = "Question;Answer\nCan I return a bike?;Yes, within 30 days. <b>Bring the receipt.</b>\nDo you ship?;Yes.\n"


async def test_an_editor_fills_a_base_tries_it_and_gives_it_to_an_agent(site, browser):
    await site.profile("eyes", model="seer", inputs=["image"])
    await site.save()
    page = await signed_in(browser, site, "editor", at="/agents/shop")
    await page.get_by_role("link", name="Add them to a knowledge base").click()
    await button(page, "New base").click()
    await field(page, "Name").fill("help")
    await button(page, "Create").click()
    await shows(page, "No agent uses this base yet")
    files = {"FAQ #1.csv": FAQ.encode(), "scan.pdf": pdf(None), "terms.pdf": pdf("Returned bikes are checked.", None)}
    chosen = [{"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()]
    await page.locator("input[type=file]").set_input_files(chosen)
    await shows(page, "scan.pdf: The PDF is scanned")
    await shows(page, "the base has no vision model")
    await button(page, "Settings").click()
    await field(page, "Read scans").select_option("eyes")
    await button(dialog(page), "Save").click()
    await expect(dialog(page)).to_be_hidden()
    await page.locator("input[type=file]").set_input_files(chosen[1])
    await shows(page, "which seer read")

    async with Website(site.url) as website:
        await button(page, "Web source").click()
        await field(page, "URL").fill(f"{website.url}/missing")
        await inspect(page, "knowledge-source")
        await button(page, "Save and fetch").click()
        await shows(page, "it answered 404")

    await button(page, "Question and answer").click()
    await field(dialog(page), "Question").fill("Are dogs allowed?")
    await field(page, "Answer").fill("On a lead.")
    await button(page, "Add").click()
    await expect(dialog(page)).to_be_hidden()
    await field(page, "Question").fill("returning bikes")
    await shows(page, "<b>Bring the receipt.</b>")
    await inspect(page, "knowledge-base")
    await button(page, "Read FAQ #1.csv").click()
    await shows(dialog(page), "Do you ship?")
    await inspect(page, "knowledge-document")
    await button(page, "Close").click()
    await button(page, "Delete FAQ #1.csv").click()
    await button(dialog(page), "Delete").click()
    await expect(page.get_by_text("Bring the receipt")).to_have_count(0)

    await page.goto(f"{site.url}/#/agents/shop")
    await field(page, "help").check()
    await inspect(page, "knowledge-section")
    await publish(page)
    assert ok(await site.admin.get("/api/agents/shop"))["draft"]["knowledge"] == ["help"]


class OpenAI(Embeds, ResponsesModel):
    pass


async def test_the_first_run_searches_by_meaning_where_the_provider_has_embeddings(site, browser):
    page = await signed_in(browser, site, "owner", at="/start")
    async with OpenAI() as provider:
        await page.get_by_role("radio", name="OpenAI").check()
        await field(page, "Base URL").fill(provider.base_url)
        await field(page, "API key").fill(provider.key)
        await button(page, "Test and continue").click()
        await button(page, "Continue").click()
        files = [{"name": f"{n}.txt", "mimeType": "text/plain", "buffer": b"We refund the price."} for n in range(2)]
        await page.locator(".drop-zone input").set_input_files(files)
        await shows(page, "It answers from 2 documents.")
        await inspect(page, "start-documents")
        await button(page, "Publish and get a link").click()
        await shows(page, "Your agent is live")
        assert ok(await site.admin.get("/api/agents/assistant"))["draft"]["knowledge"] == ["assistant"]
        assert await texts(site, "My money?", base="assistant") == ["We refund the price."]

    await site.app.engine.store.write(lambda conn: conn.execute(update(documents).values(outdated=True)))
    await page.goto(f"{site.url}/#/knowledge/assistant")
    await shows(page, "Upload 2 files again: 0.txt, 1.txt.")
    await page.goto(f"{site.url}/#/knowledge")
    await button(page, "New base").click()
    await expect(field(page, "Search by meaning")).to_have_value("openai-embeddings")
