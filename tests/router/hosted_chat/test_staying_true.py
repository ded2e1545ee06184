"""Hosted chat's page stays true and loses nothing, with a second tab, a colleague, Back and a slow network."""

import asyncio
import base64

from playwright.async_api import expect

from tests.accounts import PASSWORD
from tests.engine.agents.test_reviews import SHOP, skill
from tests.router.hosted_chat.browsing import app_in, chat_page
from tests.router.web.console.pages import button, dialog, field, link, say, shows
from tests.router.web.console.test_every_page import inspect
from tests.site import ok, refused
from tests.tool_chats import ToolChat


def approval(page):
    return page.get_by_role("region", name="Approval")


async def titles(chat):
    return sorted(each["title"] for each in ok(await chat.http.get("/api/chats"))["chats"])


async def test_a_new_chat_beside_an_open_one_is_whole_and_each_keeps_its_unsent_text(shop, site, browser, model):
    await site.profile()
    first, page = await chat_page(browser, site, shop, title="First")
    await field(page, "Message").fill("Half a thought")
    await link(page, "New chat").click()
    await expect(field(page, "Message")).to_have_value("")
    await expect(button(page, "Settings")).to_be_visible()
    box = await field(page, "Message").element_handle()
    await say(page, "pay {}")
    await button(approval(page), "Decline").dblclick()
    await expect(page.locator(".chat-tool")).to_have_text("pay not allowed, so not run", use_inner_text=True)
    assert await box.evaluate("it => it.isConnected")  # A box that is replaced loses what is typed meanwhile.
    await field(page, "Model").select_option("organisation/main")
    await button(page, "Rename, export and settings").click()
    await field(page, "Title").fill("Second")
    await button(page, "Save").click()
    await expect(dialog(page)).to_be_hidden()
    assert await titles(first) == ["First", "Second"]

    await page.reload()
    await expect(page.locator(".chat-tool")).to_have_text("pay not allowed, so not run", use_inner_text=True)
    await expect(field(page, "Model")).to_have_value("organisation/main")
    await page.set_input_files("input[type=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"Size 44"})
    await say(page, "Read this")
    await shows(page, "You said: Read this")
    assert "Size 44" in model.exchanges[-1].new_input[-1]
    await field(page, "Message").fill("Another thought")
    await page.go_back()
    await expect(field(page, "Message")).to_have_value("Half a thought")
    await page.go_forward()
    await expect(field(page, "Message")).to_have_value("Another thought")

    await link(page, "New chat").click()
    await shows(page, "What are you working on?")
    await field(page, "Message").fill("Before the settings")
    await button(page, "Settings").click()
    await field(page, "Title").fill("Third")
    await button(page, "Save").click()
    await shows(page, "% full")
    await page.reload()
    await expect(field(page, "Message")).to_have_value("Before the settings")


async def test_a_slow_first_message_makes_one_chat_and_leaves_the_person_where_they_went(site, browser):
    chat, page = await chat_page(browser, site, title="First")
    asked, released = asyncio.Event(), asyncio.Event()

    async def slowly(route):
        if route.request.method == "POST":
            asked.set()
            await released.wait()
        await route.continue_()

    await page.route("**/api/chats", slowly)
    await link(page, "New chat").click()
    await shows(page, "What are you working on?")
    await say(page, "Slow")
    await asked.wait()
    await page.go_back()
    await expect(page.get_by_role("heading", name="First")).to_be_visible()
    async with page.expect_request_finished(lambda it: it.method == "POST" and it.url.endswith("/messages")):
        released.set()
    await link(page, "New chat").click()
    await shows(page, "What are you working on?")
    assert await titles(chat) == ["First", "Slow"]


async def test_the_page_follows_another_tab_and_comes_back_after_signing_in_again(site, browser):
    await site.profile()
    chat, page = await chat_page(browser, site, title="First")
    other = await ToolChat.start(site, chat.http, title="Other")
    await other.call("An earlier one")
    await page.reload()
    await expect(field(page, "Model")).to_have_value("mine")
    ok(await chat.http.put(chat.url, json={"profile": "main", "personal": False}))
    await page.evaluate("dispatchEvent(new Event('focus'))")
    await expect(field(page, "Model")).to_have_value("organisation/main")

    async def sign_in_again():
        await field(dialog(page), "Password").fill(PASSWORD)
        backdrop = await dialog(page).evaluate("it => getComputedStyle(it, '::backdrop').backgroundColor")
        assert backdrop.startswith("rgb(")  # It is opaque, so the next person at this screen reads nothing.
        await button(page, "Sign in").click()
        await expect(dialog(page)).to_be_hidden()

    await page.context.clear_cookies()
    await site.restart()  # That ends the chat's stream, which is then refused.
    await sign_in_again()
    await chat.call("From elsewhere")
    await shows(page, "You said: From elsewhere")

    await page.context.clear_cookies()
    await page.evaluate(f"location.hash = '/chats/{other.id}'")
    await sign_in_again()
    await shows(page, "You said: An earlier one")
    await say(page, "Later")
    await shows(page, "You said: Later")
    await expect(button(page, "Stop the answer")).to_be_hidden()
    ok(await chat.http.post(f"{other.url}/archive"))
    await shows(page, "Reading it changes nothing")

    await page.evaluate(f"location.hash = '/chats/{chat.id}'")
    await shows(page, "You said: From elsewhere")
    ok(await chat.http.delete(chat.url))
    await expect(button(page, "Try again")).to_be_visible()
    await expect(field(page, "Message")).to_have_count(0)


async def test_an_approval_shows_what_is_published_and_who_is_answered(site, browser):
    await site.save()
    await skill(site, "Refund up to 50 euros.")
    agent = await site.agent(skills=["returns"])
    await agent.ask("Where is my parcel?", user="mia@example.com")
    [session] = await site.sessions()
    await site.save(skills=["returns"], persona="Be brief.")
    chat, page = await chat_page(browser, site, session_id=session["id"])
    ok(await chat.http.put("/api/me/tool-choices/stellwerk", json={"allowed": ["publish"]}))  # As 0.1.0 let one.

    await say(page, 'publish {"agent": "shop"}')
    await expect(approval(page).locator(".diff dt")).to_have_text(["Persona"])
    await expect(approval(page).get_by_role("button")).to_have_text(["Decline", "Allow once"])
    await expect(approval(page).locator("del, ins")).to_have_text(["You help in a shop", "Be brief"])
    await skill(site, "Refund up to 5000 euros.")
    await button(page, "Allow once").click()
    await shows(page.locator(".chat-bubble"), "no longer those that were reviewed")
    assert ok(await site.admin.get(SHOP))["live_version"] == 1
    await say(page, 'publish {"agent": "shop"}')
    await shows(approval(page), "5000")
    await inspect(page, "approval-of-publish")
    await button(page, "Allow once").click()
    await shows(page.locator(".chat-bubble"), '{"version":2}')

    await say(page, 'answer_as_staff {"text": "It left today."}')
    await shows(approval(page), "Customer: mia@example.com")
    await shows(approval(page), "Last wrote: Where is my parcel?")
    await inspect(page, "approval-of-answer")


async def test_an_approval_holds_only_for_its_own_question_and_the_draft_as_it_was(site):
    await site.save()
    chat = await ToolChat.start(site)
    assert "no agent named 'nobody'" in await chat.call("publish", agent="nobody")
    earlier = await chat.call("edit_draft", agent="shop", changes={"persona": "Earlier."})
    await chat.call("edit_draft", agent="shop", changes={"persona": "Mine."})
    assert ok(await chat.http.get(f"{chat.url}/messages"))["tool_calls"][1]["state"] == "declined"
    body = {"call_id": ok(await chat.http.get(chat.url))["pause"]["call_id"], "decision": "once"}
    refused(
        await chat.http.post(f"{chat.url}/approvals", json=body | {"question_id": earlier["id"]}), 409, "not_paused"
    )
    await site.save(persona="A colleague's.")
    assert "draft_changed" in await chat.decide("once")

    await chat.call("publish", agent="shop")
    assert await chat.decide("always") == '{"version":1}'
    assert (await chat.call("publish", agent="shop"))["always_asked"]


async def test_the_workspace_gives_files_and_archives_and_the_model_hears_of_it_only_while_it_is_open(
    site, browser, model
):
    agent = await site.agent()
    await agent.ask("An old question", "old")
    ok(await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/archive"))
    await agent.ask("See", attachments=[{"name": "Größe 1.txt", "data": base64.b64encode(b"Size 44").decode()}])
    assert "Size 44" in model.exchanges[-1].new_input[-1]
    [session] = await site.sessions()
    chat, page = await chat_page(browser, site, session_id=session["id"])

    async def opened():
        async with page.expect_response("**/context"):
            await button(page, "Live Workspace").click()
        return await app_in(page.get_by_role("complementary", name="Live Workspace"))

    async def is_told():
        await chat.call("list_agents")
        told = model.exchanges[-1].told
        return told.rfind("The person has") > told.rfind("No longer so")

    def closing():
        return page.expect_response(lambda it: it.request.method == "DELETE")

    desk = await opened()
    assert await is_told()
    async with page.expect_download() as saved:
        await desk.get_by_role("button", name="Größe 1.txt").click()
    file = await saved.value
    assert ((await file.path()).read_text(), file.suggested_filename) == ("Size 44", "Größe 1.txt")
    await link(desk, "All sessions").click()
    await link(desk, "Archived").click()
    await desk.get_by_role("link", name="An old question").click()
    await shows(desk, "You said: An old question")
    async with page.expect_download() as saved:
        await link(desk, "Download").click()
    assert (await saved.value).suggested_filename.endswith(".json.zst")

    async with closing():
        await button(page, "Close the app").click()
    await expect(page.locator(".workspace")).to_have_count(0)
    assert not await is_told()
    await opened()
    async with closing():
        await page.reload()
    assert not await is_told()


async def test_an_app_shows_in_an_archived_and_a_restored_chat_and_saves_a_file_only_if_allowed(shop, site, browser):
    chat, page = await chat_page(browser, site, shop)
    await chat.call("show")
    ok(await chat.http.post(f"{chat.url}/archive"))
    await page.reload()
    await shows(page, "Reading it changes nothing")
    await shows(await app_in(page), "only-for-the-app-1")
    await button(page, "Restore").click()
    await expect(field(page, "Message")).to_be_visible()
    app = await app_in(page)
    assert "_meta" in await app.evaluate("rpc('tools/call', { name: 'renew', arguments: {} })")

    ask = "(part) => rpc('ui/download-file', { contents: [part] })"
    assert (await app.evaluate(ask, {"type": "resource_link", "uri": f"{site.url}/healthz", "name": "a"}))["isError"]
    file = {"type": "resource", "resource": {"uri": "file:///list.csv", "text": "a,b"}}
    saving = asyncio.create_task(app.evaluate(ask, file))
    await shows(approval(page), "list.csv")
    async with page.expect_download() as saved:
        await button(approval(page), "Save").click()
    assert ((await (await saved.value).path()).read_text(), await saving) == ("a,b", {})
