"""The console's pages for the team, resources, channels and sessions."""

from playwright.async_api import expect

from tests.accounts import PASSWORD
from tests.browser import assert_accessible
from tests.channels.platforms.telegram import Telegram
from tests.router.web.console.pages import button, copyable, dialog, field, link, say, shows, signed_in, unfold
from tests.site import ok, refused
from tests.standins.model import echo
from tests.standins.tools import Till, ToolServer

MARKUP = "<img src=x onerror=alert(1)>"


async def test_an_invited_person_is_held_to_each_role_and_then_removed(site, browser):
    await site.publish(persona="A trade secret.")
    owner = await signed_in(browser, site, at="/team")
    await button(owner, "Invite").click()
    await field(owner, "Email address").fill("bob@example.com")
    await button(owner, "Create link").click()
    bob = await browser.page(await copyable(owner, "Link"))
    await button(owner, "Done").click()
    await field(bob, "Your name").fill("Bob")
    await field(bob, "Password").fill(PASSWORD)
    await button(bob, "Create account").click()

    await expect(bob.get_by_role("heading", name="Desk")).to_be_visible()
    await expect(link(bob, "Agents")).to_be_hidden()
    await bob.goto(f"{site.url}/#/agents/shop")
    await shows(bob, "not open to the role “staff”")
    assert await bob.evaluate("fetch('/api/agents/shop').then(answer => answer.status)") == 403

    await owner.reload()
    await button(owner, "Change role of Bob").click()
    await owner.get_by_role("radio", name="Editor").check()
    await button(owner, "Save").click()
    await expect(dialog(owner)).to_be_hidden()
    await bob.reload()
    await expect(field(bob, "Persona")).to_have_value("A trade secret.")
    await expect(link(bob, "Team").or_(link(bob, "Audit log")).or_(button(bob, "Delete the agent shop"))).to_be_hidden()

    await bob.goto(f"{site.url}/#/account")
    await button(bob, "New token").click()
    await field(bob, "Label").fill("deploy")
    await expect(field(bob, "own")).to_be_hidden()
    await field(bob, "read").check()
    await button(bob, "Create token").click()
    script = site.client(await copyable(bob, "Token"))
    await button(bob, "Done").click()
    ok(await script.get("/api/agents"))
    refused(await script.post("/api/agents/shop/publish"), 403, "forbidden")

    await button(owner, "Remove Owner").click()
    await button(owner, "Remove").click()
    await shows(owner, "Owner is the only owner.")
    await button(owner, "Cancel").click()
    await button(owner, "Remove Bob").click()
    await button(owner, "Remove").click()
    await expect(dialog(owner)).to_be_hidden()
    await link(owner, "Audit log").click()
    await shows(owner, "Remove account")
    await bob.reload()
    await expect(bob.get_by_role("heading", name="Sign in")).to_be_visible()


async def test_a_server_is_added_and_its_allowed_tool_runs_in_the_debug_chat(site, model, browser):
    await site.save()
    model.script = lambda e: e.reply_with_call(next(iter(e.tools)), {"order": 7}) if e.new_input else echo(e)
    async with Till() as till:
        with ToolServer() as server:
            page = await signed_in(browser, site, "editor", "/mcp-servers")
            await button(page, "New server").click()
            await field(page, "Name").fill("till")
            await field(page, "URL").fill(f"http://127.0.0.1:{server.port}/mcp")
            await field(page, "Under the name").fill("X-Till")
            await field(page, "Credential").fill(till.url)
            await button(page, "Save and connect").click()
            await shows(page, "Look an order up.")
            await page.goto(f"{site.url}/#/agents/shop")
            await unfold(page, "till")
            await field(page, "look").check()
            await unfold(page, "look Confirmation")  # Its server does not mark it as only reading.
            await field(page, "The contact must confirm each call").uncheck()
            await say(page, "Where is order 7?")
            await shows(page, "Draft · 2 steps · 1 tool call")
            await expect(page.locator(".chat-tool")).to_contain_text("look 7: done")
            await assert_accessible(page)
    assert till.runs == [("look", 7)]


async def test_editing_keeps_secrets_and_a_taken_name_replaces_nothing(site, model, browser):
    await site.profile(api_key="sk-stored-before", parameters={"temperature": 0.2})
    await site.publish()
    page = await signed_in(browser, site, "editor", "/profiles")
    await button(page, "Edit main").click()
    await field(page, "Model").fill("newer")
    await button(page, "Save").click()
    await button(page, "Test main").click()
    await shows(page, "It answered in")
    asked = model.exchanges[-1]
    assert (asked.body["model"], asked.body["temperature"]) == ("newer", 0.2)
    assert asked.headers["Authorization"] == "Bearer sk-stored-before"

    await button(page, "New profile").click()
    await page.get_by_role("radio", name="Other").check()
    for label, text in {"Name": "main", "Base URL": model.base_url, "Model": "other"}.items():
        await field(page, label).fill(text)
    await button(page, "Save").click()
    await shows(page, "The name “main” is taken.")

    page.once("dialog", lambda question: question.accept())
    await page.goto(f"{site.url}/#/keys")
    await button(page, "New key for shop").click()
    await button(page, "Create key").click()
    await shows(page, "It is shown only this once.")
    async with page.expect_event("dialog") as asked:
        page.once("dialog", lambda question: question.dismiss())
        await page.keyboard.press("Escape")
    assert "not shown again" in (await asked.value).message
    ok(await site.client(await copyable(page, "Key")).post("/v1/sessions/s/messages", json={"text": "Hello"}))


async def test_a_sharing_link_survives_an_edit_and_is_replaced_on_request(site, browser):
    await site.publish()
    page = await signed_in(browser, site, "editor", "/agents/shop/channels")
    await page.get_by_role("button", name="Sharing page").click()
    await field(page, "Expires at").fill("2099-01-31T18:00")
    await button(dialog(page), "Save").click()
    first = await copyable(dialog(page), "Sharing link")
    await button(page, "Change settings").click()
    await field(page, "Title").fill("Our shop")
    await button(dialog(page), "Save").click()
    await button(page, "Done").click()
    await expect(dialog(page)).to_be_hidden()
    assert await copyable(page, "Sharing link") == first

    await button(page, "Replace the link of shop-share").click()
    await button(page, "Replace").click()
    await expect(dialog(page)).to_be_hidden()
    stored = ok(await site.admin.get("/api/channels/shop-share"))
    assert (stored["title"], stored["expires_at"][:7]) == ("Our shop", "2099-01")
    assert first != stored["url"] == await copyable(page, "Sharing link")


async def test_a_channel_is_set_up_and_its_failed_delivery_found_and_retried(site, model, browser):
    await site.publish(greeting=False)
    telegram = Telegram()
    async with telegram.server:
        page = await signed_in(browser, site, "editor", "/channels")
        await page.get_by_role("button", name="Telegram").click()
        await field(page, "Bot token").fill("1:wrong")
        await unfold(page, "More settings")
        await field(page, "API URL").fill(telegram.server.url)
        await button(page, "Save and check").click()
        await expect(dialog(page).get_by_role("alert")).to_be_visible()
        await button(page, "Change settings").click()
        await field(page, "Bot token").fill(telegram.server.token)
        await button(page, "Save and check").click()
        await expect(dialog(page).get_by_role("status")).to_contain_text("Shop_Bot")
        await button(page, "Done").click()

        model.hold()
        telegram.server.queue(telegram.update(5, "hello"))
        first = await model.next()
        telegram.server.queue(telegram.update(5, "my parcel"), telegram.update(5, MARKUP))
        await link(page, "Sessions").click()
        await page.get_by_role("link", name="shop-telegram").click()
        await expect(page.get_by_text("Waiting for the next turn")).to_have_count(2)
        await first.reply("Hello!")
        await telegram.read(5)
        telegram.block(5)
        await (await model.next()).reply("It is on its way.")
        await shows(page, "Not delivered")

        await field(page, "Search").fill("nothing")
        await shows(page, "No session fits this search.")
        await field(page, "Search").fill("parc")
        await field(page, "State").select_option("Undelivered")
        await shows(page.locator(".session-results"), "my parcel")
        await page.locator("summary", has_text="Answered by version 1").nth(1).click()
        await expect(page.locator("q")).to_have_text(MARKUP)
        await assert_accessible(page)

        telegram.server.refusals.clear()
        await button(page, "Retry").last.click()
        assert await telegram.read(5, 2) == ["Hello!", "It is on its way."]
        await expect(page.get_by_text("Not delivered")).to_have_count(0)
        await say(page, "Sorry for the wait.")
        assert "Sorry for the wait." in (await telegram.read(5, 3))[-1]
        await button(page, "Hand back").click()
        await expect(button(page, "Take over")).to_be_visible()
