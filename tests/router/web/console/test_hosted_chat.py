"""Hosted chat and archives in Chromium. With SCREENSHOTS naming a folder, their looks are saved there."""

from playwright.async_api import expect

from tests.engine.chats.chats import Notebook
from tests.router.web.console.pages import button, dialog, field, link, say, shows, signed_in
from tests.router.web.console.test_every_page import inspect
from tests.site import ok
from tests.standins.model import echo

ANSWER = """Three customers wrote about **late parcels** this week:

| Order | Days late |
|---|---|
| 1042 | 3 |
| 1057 | 5 |

I would write to each of them today."""


async def test_from_a_first_profile_to_an_archive_and_back(site, model, browser):
    page = await signed_in(browser, site, "editor", "/chats/new")
    await shows(page, "Bring your own key")
    await inspect(page, "chat-empty")
    await page.get_by_role("region", name="Chat", exact=True).get_by_role("link", name="My profiles").click()
    await button(page, "New profile").click()
    await page.get_by_role("radio", name="Other").check()
    await field(page, "Base URL").fill(model.base_url)
    await field(page, "Model").fill("stand-in")
    await button(page, "Save").click()
    await shows(page, "Profile saved")

    Notebook(site)
    model.hold()
    await link(page, "Chat").click()
    await shows(page, "What are you working on?")
    await say(page, "Which parcels are late?")
    await field(page, "Message").fill("typed meanwhile")
    await (await model.next()).reply_with_call("read", {"lines": 2})
    await (await model.next()).reply(ANSWER)
    await shows(page, "I would write")
    await expect(page.locator(".chat-tool")).to_have_text("read done", use_inner_text=True)
    await expect(field(page, "Message")).to_have_value("typed meanwhile")
    await page.reload()
    await expect(page.locator(".chat-tool")).to_have_count(1)

    model.script = echo
    await say(page, "Draft a zebra apology")
    await shows(page, "You said: Draft")
    await inspect(page, "chat-full")
    await button(page, "Compact").click()
    await shows(page, "Older messages are summarised")

    await button(page, "Rename, export and settings").click()
    await field(page, "Title").fill("Late parcels")
    await inspect(page, "chat-settings")
    async with page.expect_download() as exported:
        await link(page, "Export as Markdown").click()
    assert ANSWER in (await (await exported.value).path()).read_text()
    await button(page, "Save").click()
    await expect(dialog(page)).to_be_hidden()
    await site.app.engine.indexer.catch_up()
    await field(page, "Search").fill("zebra")
    await expect(page.get_by_role("link", name="Late parcels")).to_contain_text("zebra apology")
    await field(page, "Search").fill("")

    await button(page, "Archive").click()
    await shows(page, "No chats yet")
    await page.reload()
    await button(page, "Archived").click()
    await expect(page.get_by_role("link", name="Late parcels")).to_be_visible()
    await shows(page, "I would write")
    await inspect(page, "chat-archived")
    await button(page, "Restore").click()
    await say(page, "Back again")
    await shows(page, "You said: Back again")

    await button(page, "Delete this chat").click()
    await button(dialog(page), "Delete").click()
    await button(page, "Recent").click()
    await shows(page, "No chats yet")


async def test_a_turn_outlives_the_page_and_a_restart_offers_continue(site, model, browser, monkeypatch):
    monkeypatch.setattr("engine.models.rehearsal.SECONDS_PER_WORD", 600)  # It must last until it is stopped.
    await site.profile()
    page = await signed_in(browser, site, at="/chats/new")
    await expect(field(page, "Model")).to_have_value("organisation/main")
    await button(page, "Settings").click()
    await field(page, "Attached session").fill("ses_elsewhere")
    await button(page, "Save").click()
    await shows(page, "0% full")
    model.hold()
    await say(page, "Tell me a story")
    running = await model.next()
    await running.say("Once upon")
    await shows(page, "Once upon")
    await page.reload()
    await running.say(" a time")
    await shows(page, "Once upon a time")
    await say(page, "A short one")
    await expect(page.locator(".chat-mark")).to_have_count(1)

    await site.restart()
    await shows(page, "The server restarted")
    await inspect(page, "chat-interrupted")
    await page.reload()
    await button(page, "Continue").click()
    await (await model.next()).reply("The end.")
    await (await model.next()).fail(401, "Incorrect API key.")
    await shows(page, "The end.")
    await shows(page, "Incorrect API key")
    await expect(button(page, "Continue")).to_be_hidden()

    await button(page, "Rename, export and settings").click()
    await expect(field(page, "Attached session")).to_have_value("ses_elsewhere")
    await button(page, "Close").click()
    await field(page, "Model").select_option("rehearsal")
    await say(page, "Anyone?")
    await shows(page.locator(".chat-bubble"), "Rehearsal:")
    await button(page, "Stop the answer").click()
    await expect(button(page, "Stop the answer")).to_be_hidden()


async def test_a_session_is_archived_read_and_restored(site, browser):
    await (await site.agent()).ask("Where is my parcel?", user="mia@example.com")
    page = await signed_in(browser, site, at="/sessions")
    await page.get_by_role("link", name="mia@example.com").click()
    await button(page, "Archive").click()
    await shows(page, "Reading it changes nothing")
    await shows(page, "You said: Where is my parcel?")
    await inspect(page, "session-archived")
    await button(page, "Restore").click()
    await expect(button(page, "Take over")).to_be_visible()
    assert ok(await site.admin.get("/api/archives"))["archives"] == []
