"""Checks, the gate on publishing, and replays in the console."""

from playwright.async_api import expect

from tests.engine.replay.replays import SHOP, says_its_persona
from tests.router.web.console.pages import button, dialog, field, link, say, shows, signed_in, unfold
from tests.router.web.console.test_every_page import inspect
from tests.site import ok
from tests.standins.model import calling
from tests.standins.shop_api import ShopApi, call
from tests.visitors import Visitor, share


def tab(page, name):
    return link(page.get_by_role("navigation", name="Agent"), name)


async def test_an_editor_spoils_the_persona_is_refused_mends_it_and_rolls_it_out(site, model, browser):
    model.script = says_its_persona
    agent = await site.agent(persona="Bikes can go back within 30 days.")
    page = await signed_in(browser, site, "editor", "/agents/shop/checks")
    await shows(page, "No cases yet")
    await inspect(page, "checks-empty")
    await say(page, "How long can I return a bike?")
    await button(page, "Save as a case").click()
    await shows(page, "Expects nothing yet")
    await button(page, "Set expectations").click()
    await field(page, "Contains").fill("30 days\n")
    await inspect(page, "case")
    await button(page, "Save the case").click()
    await field(page, "Require that they pass before a publish").check()

    await tab(page, "Settings").click()
    await field(page, "Persona").fill("We take nothing back.")
    await button(page, "Publish").click()
    await shows(dialog(page), "case-1 misses: Contains “30 days”")
    await button(page, "Publish now").click()
    await shows(dialog(page), "cannot be published, because these checks fail")
    await inspect(page, "publish-refused")
    await button(dialog(page), "Cancel").click()
    await tab(page, "Checks").click()
    await unfold(page, "Not met")
    await shows(page.locator(".replay-sides"), "We take nothing back.")
    await inspect(page, "checks")

    await tab(page, "Settings").click()
    await field(page, "Persona").fill("Anything can go back within 30 days.")
    await button(page, "Publish").click()
    await shows(dialog(page), "1 check passed on this draft.")
    await dialog(page).get_by_role("radio", name="Canary").check()
    await button(page, "Publish now").click()
    await shows(page, "10% of the sessions · opened")
    await button(page, "Promote").click()
    await expect(page.locator(".agent-status")).to_have_text("Version 2 is liveDraft matches live")
    assert await agent.ask("Well?") == "Anything can go back within 30 days."


async def test_an_override_takes_a_reason_into_the_version_history(site, browser):
    await site.save(require_checks=True)
    page = await signed_in(browser, site, "editor", "/agents/shop/replay")
    await shows(page, "There is no turn to replay yet.")
    await inspect(page, "replay-empty")
    await tab(page, "Checks").click()
    await button(page, "Write a case").click()
    for label, text in {"Name": "never", "The contact writes": "Hello " * 40, "Contains": "never"}.items():
        await field(page, label).fill(text)
    await button(page, "Save the case").click()
    await button(page, "Run the checks").click()
    await shows(page, "Not met: Contains “never”")
    await inspect(page, "checks-written")
    await tab(page, "Versions").click()
    await button(page, "Publish").click()
    await shows(dialog(page), "1 of 1 check failed")
    await field(page, "Override the checks").check()
    await field(page, "Reason").fill("The case is out of date")
    await button(page, "Publish now").click()
    await shows(page, "Checks overridden: The case is out of date")


async def test_a_replay_shows_both_sides_and_turns_become_cases(site, model, browser):
    model.script, tools = calling, {"orders": ["refund"]}
    async with ShopApi() as shop:
        await shop.register(site)
        agent = await site.agent(http_tools=tools)
        await agent.ask(call("refund", customer=1))
    visitor = Visitor(site, await share(site))
    reply = await visitor.ask("Do you sell <b>tandems</b>? " + "x" * 200)
    ok(await visitor.http.put(f"/ratings/{reply['id']}", json={"rating": "down"}))

    async def refunds_another(exchange):
        if exchange.new_input and exchange.new_input[0].startswith("refund"):
            return await exchange.reply_with_call("refund", {"customer": 2})
        return await calling(exchange)

    model.script = refunds_another
    page = await signed_in(browser, site, "editor", "/agents/shop/replay")
    await field(page, "Sessions").select_option("picked")
    await page.get_by_role("checkbox", name="API").check()
    await shows(page, "1 turn, about")
    await field(page, "Sessions").select_option("5")
    await shows(page, "2 turns, about")
    await button(page, "Start the replay").click()
    await shows(page, "2 of 2 turns")
    await shows(page, "No recording")
    await page.locator(".replay-turn").last.scroll_into_view_if_needed()
    await inspect(page, "replay")
    await field(page, "Show").select_option("diverged")
    await expect(page.locator(".replay-turn")).to_have_count(1)
    await link(page, "Open session").click()
    await button(page, "Save as a case").click()
    await shows(page, "Saved as case-1")
    await page.goto(f"{site.url}/#/unanswered")
    await button(page, "Save as a case").click()
    await shows(page, "Saved as case-2")
    cases = ok(await site.admin.get(f"{SHOP}/cases"))["cases"]
    assert [case["question"][:6] for case in cases] == ["refund", "Do you"]
