"""The how-to pages about the widget."""

import re
from types import SimpleNamespace

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.manual.reader import follows
from tests.standins.base import StandIn
from tests.visitors import bubbles, say


class Shop(StandIn):
    """Serves the texts in `pages`, by path."""

    def __init__(self):
        super().__init__()
        self.pages = {}
        self.app.router.add_get("/{path:.*}", self._page)

    async def _page(self, request):
        return web.Response(text=self.pages.get(request.path, ""), content_type="text/html")


@pytest.fixture
async def shop(reader):
    async with Shop() as server:
        reader.instead["https://shop.example.com"] = server.url
        yield server


async def assert_it_answers(chat, text):
    await say(chat, text)
    await expect(bubbles(chat).last).to_contain_text(f"You said: {text}")


@follows("docs/how-to/put-the-chat-on-your-site.md")
async def test_the_chat_answers_as_a_bubble_inside_a_page_and_at_a_link(reader, browser, shop):
    printed = await reader.runs()
    shop.pages = {"/": reader.reads("html"), "/help": reader.reads("html")}
    assert f"snippet: {shop.pages['/']}" in printed

    page = await browser.page(shop.url)
    await page.locator("button.launcher").click()
    await expect(page.frame_locator("iframe").get_by_text("Ask our shop").first).to_be_visible()
    await assert_it_answers(page.frame_locator("iframe"), "In the bubble")

    await page.goto(f"{shop.url}/help")
    await assert_it_answers(page.frame_locator("#help iframe"), "Inside the page")

    link = re.search(r"url: (\S+)", await reader.runs())[1]
    await page.goto(link)
    await assert_it_answers(page, "At the link")
    await page.goto("about:blank")
    await reader.types("stellwerk channel remove preview")
    assert (await page.request.get(link)).status == 404
    await page.close()


@follows("docs/how-to/recognise-signed-in-users.md")
async def test_the_agent_knows_the_plan_of_a_signed_in_user(reader, model, browser, shop, monkeypatch):
    reader.saves("shop.yaml")
    snippet = re.search(r"snippet: (.*)", await reader.runs())[1]
    monkeypatch.setenv("IDENTITY_SECRET", reader.env["IDENTITY_SECRET"])
    chat_token = (await reader.executes())["chat_token"]
    shop.pages["/chat-token"] = chat_token(SimpleNamespace(id=42, name="Ada", plan="gold"))
    shop.pages["/"] = f"<script>{reader.reads('js')}</script>{snippet}"

    page = await browser.page()
    async with page.expect_request_finished(lambda request: request.url.endswith("/chat-token")):
        await page.goto(shop.url)
    await page.evaluate("identify()")  # The page's own call gives nothing to wait for.
    await page.locator("button.launcher").click()
    await assert_it_answers(page.frame_locator("iframe"), "Hello")
    assert "This customer's plan is gold." in model.exchanges[-1].system
    await page.close()
