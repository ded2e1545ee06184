"""From the first run to a published answer, and editing an agent after that."""

import re

from playwright.async_api import expect

from router.accounts.links import first_owner_url
from tests.accounts import PASSWORD
from tests.browser import assert_accessible
from tests.router.web.console.pages import button, copyable, dialog, field, link, publish, say, shows, signed_in, unfold
from tests.site import ok
from tests.standins.model import echo


async def tell_persona(exchange):
    await exchange.reply(f"[{exchange.system[:20]}] to {exchange.new_input[-1]}")


async def stored_draft(site):
    return ok(await site.admin.get("/api/agents/shop"))["draft"]


async def test_the_first_link_leads_to_a_published_answer(site, model, browser):
    engine = site.app.engine
    page = await browser.page(await engine.store.read(first_owner_url, engine.vault, site.url))
    await field(page, "Your name").fill("Ada")
    await field(page, "Email address").fill("ada@example.com")
    await field(page, "Password").fill(PASSWORD)
    await page.keyboard.press("Enter")

    await page.get_by_role("radio", name="Other").check()
    await field(page, "Base URL").fill(model.base_url)
    await field(page, "Model").fill("stand-in")
    await field(page, "API key").fill("sk-typed-in-the-console")
    model.script = lambda exchange: exchange.fail(401, "Incorrect API key.")
    await button(page, "Test and continue").click()
    await expect(page.get_by_role("alert")).to_contain_text("Incorrect API key.")
    assert ok(await site.admin.get("/api/profiles"))["profiles"] == []
    model.script = echo
    await button(page, "Test and continue").click()
    await shows(page, "The model works.")
    model.script = tell_persona
    await field(page, "Persona").fill("Be brief.")
    await button(page, "Continue").click()

    await say(page, "draft")
    await shows(page, "[Be brief.] to draft")
    await assert_accessible(page)
    await button(page, "Publish and get a link").click()

    visitor = await browser.page(await copyable(page, "Sharing link"))
    await say(visitor, "hello")
    await shows(visitor, "[Be brief.] to hello")
    assert model.exchanges[-1].headers["Authorization"] == "Bearer sk-typed-in-the-console"
    assert await page.evaluate("localStorage.length + sessionStorage.length + document.cookie.length") == 0
    await link(page, "Open the agent").click()
    await shows(page, "Version 1 is live")


async def test_saving_changes_the_debug_chat_and_only_publishing_the_sharing_page(site, model, browser):
    await site.publish(persona="Be formal.")
    model.script = tell_persona
    share = ok(await site.admin.put("/api/channels/link", json={"kind": "share", "agent": "shop"}))
    page, visitor = await signed_in(browser, site, "editor", "/agents/shop"), await browser.page(share["url"])
    await shows(page, "Draft matches live")

    await field(page, "Persona").fill("Be casual.")
    await shows(page, "Unsaved edits")
    await page.keyboard.press("Control+s")
    await shows(page, "1 unpublished change")
    await say(page, "one")
    await shows(page, "[Be casual.] to one")
    await shows(page, "Draft · 1 step · 11 tokens in, 7 out")
    await say(visitor, "two")
    await shows(visitor, "[Be formal.] to two")

    await button(page, "Publish").click()
    await expect(dialog(page).locator("del")).to_have_text("formal")
    await expect(dialog(page).locator("ins")).to_have_text("casual")
    await button(page, "Publish now").click()
    await shows(page, "Draft matches live")
    await say(visitor, "three")
    await shows(visitor, "[Be casual.] to three")

    await link(page, "Versions").click()
    await button(page, "Roll back to version 1").click()
    await button(page, "Roll back now").click()
    await shows(page, "Version 3 is live")
    await say(visitor, "four")
    await shows(visitor, "[Be formal.] to four")


async def test_two_editors_never_overwrite_each_other_silently(site, browser):
    await site.publish(persona="Original.")
    ada = await signed_in(browser, site, "editor", "/agents/shop", "ada")
    bob = await signed_in(browser, site, "editor", "/agents/shop", "bob")
    await field(bob, "Persona").fill("By Bob.")
    await field(ada, "Persona").fill("By Ada.")
    await unfold(ada, "Limits")
    await field(ada, "Steps").fill("7")
    await button(ada, "Save").click()
    await shows(ada, "Draft saved.")

    await button(bob, "Save").click()
    await button(bob, "Review and combine").click()
    await shows(bob, "You both changed: Persona")
    await assert_accessible(bob)
    assert (await stored_draft(site))["persona"] == "By Ada."
    await button(bob, "Combine and save").click()
    await shows(bob, "Combined and saved.")
    draft = await stored_draft(site)
    assert (draft["persona"], draft["limits"]["steps"]) == ("By Bob.", 7)

    await button(ada, "Publish").click()
    await expect(dialog(ada)).to_contain_text("Bob")
    await site.save(persona="Slipped in.")
    await button(ada, "Publish now").click()
    await expect(dialog(ada)).to_contain_text("Slipped in")
    assert ok(await site.admin.get("/api/agents/shop"))["live_version"] == 1


async def test_a_save_keeps_the_fields_that_the_page_does_not_know(site, browser):
    """The server's answer is given a field of a later release, and the request is read before it is refused."""
    await site.save()
    agent = ok(await site.admin.get("/api/agents/shop"))
    agent["draft"]["later_ability"] = {"on": True}
    page = await signed_in(browser, site, "editor")
    await page.route("**/api/agents/shop", lambda route: route.fulfill(json=agent))
    await page.goto(f"{site.url}/#/agents/shop")
    await field(page, "Persona").fill("Changed.")
    async with page.expect_request("**/draft") as saving:
        await button(page, "Save").click()
    assert (await saving.value).post_data_json == agent["draft"] | {"persona": "Changed."}


async def test_edits_outlive_a_wrong_value_a_slip_of_the_mouse_and_the_end_of_the_sign_in(site, browser):
    await site.publish()
    page = await signed_in(browser, site, "editor", "/agents/shop")
    await field(page, "Persona").fill("Hard work.")
    await unfold(page, "Limits")
    await field(page, "Steps").fill("0")
    await unfold(page, "Limits")
    await button(page, "Save").click()
    await expect(field(page, "Steps")).to_be_focused()
    await field(page, "Steps").fill("")

    await link(page, "Sessions").click()  # Playwright answers "Leave without saving?" with no.
    await expect(page).to_have_url(re.compile("#/agents/shop$"))

    await page.context.clear_cookies()
    await page.keyboard.press("Control+s")
    await expect(dialog(page)).to_be_visible()
    for _ in range(2):
        await page.keyboard.press("Escape")
    await field(page, "Password").fill(PASSWORD)
    await button(page, "Sign in").click()
    await expect(dialog(page)).to_be_hidden()
    await publish(page)
    draft = await stored_draft(site)
    assert (draft["persona"], draft["limits"]["steps"]) == ("Hard work.", 25)


async def test_an_agent_is_made_published_and_deleted_by_keyboard_alone(site, browser):
    page = await signed_in(browser, site)

    async def tab_to(target, key="Enter"):
        await expect(target).to_be_visible()
        for _ in range(60):
            if await target.evaluate("element => element === document.activeElement"):
                return await page.keyboard.press(key)
            await page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {target}")

    await tab_to(button(page, "New agent"))
    await expect(field(page, "Name")).to_be_focused()
    await page.keyboard.press("Escape")
    await expect(button(page, "New agent")).to_be_focused()
    await page.keyboard.press("Enter")
    await page.keyboard.type("my shop\n")
    await tab_to(field(page, "Persona"), "x")
    await tab_to(button(page, "Publish"))
    await tab_to(button(page, "Publish now"))
    await shows(page, "Draft matches live")
    assert ok(await site.admin.get("/api/agents/my-shop/versions/1"))["draft"]["persona"] == "x"
    await tab_to(button(page, "Delete the agent my-shop"))
    await tab_to(button(dialog(page), "Delete"))
    await shows(page, "No agents yet")
