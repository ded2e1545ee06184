"""The how-to pages about the widget."""

import re
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from tests.manual.reader import follows
from tests.standins.website import Shop
from tests.visitors import bubbles, chat, launcher, say


@pytest.fixture
async def shop(reader):
    async with Shop() as server:
        reader.instead["https://shop.example.com"] = server.url
        yield server


async def assert_it_answers(scope, text):
    await say(scope, text)
    await expect(bubbles(scope).last).to_contain_text(f"You said: {text}")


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
async def test_the_agent_knows_a_signed_in_user_and_the_next_person_does_not(reader, model, browser, shop, monkeypatch):
    reader.saves("shop.yaml")
    snippet = re.search(r"snippet: (.*)", await reader.runs())[1]
    monkeypatch.setenv("IDENTITY_SECRET", reader.env["IDENTITY_SECRET"])
    chat_token = (await reader.executes())["chat_token"]
    shop.pages["/chat-token"] = chat_token(SimpleNamespace(id=42, name="Ada", plan="gold"))
    shop.pages["/"] = f"<script>{reader.reads('js')}</script>{snippet}"
    shop.pages["/signed-out"] = snippet

    page = await browser.page(shop.url)
    await launcher(page).click()
    await assert_it_answers(chat(page), "Hello")
    assert "This customer's plan is gold." in model.exchanges[-1].system

    del shop.pages["/chat-token"]
    await page.goto(f"{shop.url}/signed-out")
    await page.evaluate("Stellwerk.reset()")
    await page.go_back()
    await assert_it_answers(chat(page), "Who am I?")
    await expect(bubbles(chat(page)).filter(has_text="You said")).to_have_count(1)
    assert "This customer's plan is free." in model.exchanges[-1].system
    await page.close()
