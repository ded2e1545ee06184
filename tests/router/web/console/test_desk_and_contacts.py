"""The desk, the contacts and their settings in a browser."""

from zipfile import ZipFile

import pytest
from playwright.async_api import expect

from tests import visitors
from tests.people import call, latest_session
from tests.router.alerts.test_alerts import Webhook
from tests.router.web.console.pages import button, copyable, dialog, field, link, publish, say, shows, signed_in, unfold
from tests.router.web.console.test_every_page import inspect
from tests.site import ok
from tests.standins.website import Website
from tests.visitors import SECRET, identity, widget

pytestmark = pytest.mark.usefixtures("obedient_model")

MARKUP = "<img src=x onerror=alert(1)>"
ATTRIBUTES = {"plan": {"choices": ["free", "gold"]}, "frame_size": {"type": "number", "access": "write"}}


async def test_a_visitor_and_two_staff_members(site, model, browser):
    async def script(exchange):
        if exchange.new_input == ["My new bike came with a bent wheel. Can I talk to somebody?"]:
            await exchange.call("set_attributes", {"frame_size": 54})
            await exchange.call("open_key_event", {"type": "complaint", "summary": "Bent wheel", "priority": "high"})
            await exchange.reply_with_call("hand_off", {"note": f"Wants a new wheel. {MARKUP}"})
        else:
            await exchange.reply("Glad that we could help.")

    model.script = script
    await site.publish(handoff={}, key_events={}, attributes=ATTRIBUTES)
    kim, lee = [await signed_in(browser, site, "staff", "/desk", name) for name in ("kim", "lee")]
    await shows(kim, "Nobody is waiting.")
    async with Website(site.url) as shop:
        channel = await widget(site, allowed_origins=[shop.origin], identity_secret=SECRET, greeting="")
        token = identity("u-1", name="Mia Berg", attributes={"plan": "gold"})
        shop.snippet = channel["snippet"].replace(" defer", f' data-identity="{token}" defer')
        page = await browser.page(shop.origin)
        await page.locator("button.launcher").click()
        visitor = page.frame_locator("iframe")
        await visitors.say(visitor, "My new bike came with a bent wheel. Can I talk to somebody?")
        await shows(visitor, "A member of our team is taking over")

        await expect(kim).to_have_title("(1) Desk · Stellwerk")
        await link(lee, "Contacts").click()
        await link(lee, "Desk 1 waiting").click()
        for staff in (kim, lee):
            await staff.get_by_role("region", name="Waiting").get_by_role("link", name="Mia Berg").click()
            for text in (MARKUP, "Bent wheel", "gold Verified", "54 Their word"):
                await shows(staff.get_by_role("complementary"), text)
        await button(kim, "Claim").click()
        await shows(kim, "It is yours.")
        await say(kim, "Hello Mia, we will send you a new wheel.")
        await shows(visitor, "we will send you a new wheel")
        await shows(lee, "Kim is answering.")
        await expect(field(lee, "Message")).to_be_hidden()
        await field(lee, "Note").fill("Third bent wheel this week.")
        await button(lee, "Add note").click()
        await shows(kim, "Third bent wheel")
        await visitors.say(visitor, "When will it come?")
        await shows(kim, "Needs an answer")
        await inspect(kim, "desk-session")

        await button(lee, "Take it from Kim").click()
        await button(dialog(lee), "Take").click()
        await say(lee, "On Monday.")
        await shows(kim, "Lee is answering.")
        await button(lee, "Resolve").click()
        await shows(kim, "Nobody is waiting.")
        await visitors.say(visitor, "Thanks!")
        await shows(visitor, "Glad that we could help.")
        await expect(visitor.get_by_text("Third bent wheel")).to_have_count(0)
    assert model.exchanges[-1].texts("assistant")[-1].endswith("On Monday.")


async def test_failed_messages_are_answered_again_singly_and_together(site, model, browser):
    agent, script = await site.agent(), model.script
    model.script = lambda exchange: exchange.fail(401, f"Wrong key. {MARKUP}")
    for name in ("ada", "ben", "cem", "dora"):
        await agent.post(f"Where is the bike of {name}?", name, user=name)
    model.script = script
    page = await signed_in(browser, site, "staff", f"/sessions/{await latest_session(site)}")
    failure, failed = page.get_by_role("region", name="Failure"), page.get_by_role("region", name="Failed")
    await shows(failure, MARKUP)
    await button(failure, "Answer again").dblclick()
    await shows(page, "You said: Where is the bike of dora?")
    await expect(failure).to_be_hidden()

    await link(page, "Desk 3 waiting").click()
    await failed.get_by_role("link", name="cem").click()
    await shows(failure, "The agent could not answer")
    await inspect(page, "desk-failure")
    await button(failure, "Answer again").click()
    await shows(page, "You said: Where is the bike of cem?")
    await expect(failure).to_be_hidden()
    await button(failed, "Answer all again…").click()
    await shows(dialog(page), "2 of 2 sessions")
    await field(page, "Failed since").fill("2999-01-01T00:00")
    await shows(dialog(page), "0 of 2 sessions")
    await field(page, "Failed since").fill("2020-01-01T00:00")
    await inspect(page, "desk-failures")
    await button(dialog(page), "Answer again").click()
    await shows(page, "Nobody is waiting.")
    assert [len(await agent.history(name)) for name in ("ada", "ben", "cem", "dora")] == [2] * 4


async def test_a_contact_is_edited_linked_exported_and_erased(site, browser, telegram):
    agent = await site.agent(greeting=False, key_events={}, attributes=ATTRIBUTES, handoff={"hours": {}})
    await telegram.connect(site)
    await telegram.say(7, call("hand_off", note="Asks about a repair."))
    await telegram.read(7)
    await agent.ask(call("set_attributes", frame_size=54), user="mia")
    page = await signed_in(browser, site, at="/desk")
    await page.get_by_role("region", name="Follow-ups").get_by_role("link").click()
    await expect(button(page, "Resolve")).to_be_visible()
    await link(page, "Contacts").click()
    await shows(page, "Unresolved key events")
    await inspect(page, "contacts")

    await link(page, "mia").click()
    await button(page, "Edit attributes").click()
    await field(page, "Plan").select_option("gold")
    await button(page, "Save").click()
    await shows(page, "gold Verified")
    await shows(page, "54 Their word")
    await button(page, "New key event").click()
    await field(page, "Type").fill("return")
    await field(page, "Summary").fill("Wants to return a helmet.")
    await button(page, "Save").click()
    await button(page, "Link").click()
    await button(page, "Link Ada").click()
    await button(dialog(page).last, "Link").click()
    await shows(page, "Asks about a repair.")
    await expect(dialog(page)).to_have_count(0)
    await inspect(page, "contact")
    await button(page, "Invite").click()
    assert (await copyable(page, "Link for line")).startswith("https://t.me/")
    await button(page, "Close").click()

    async with page.expect_download() as download:
        await button(page, "Export").click()
    with ZipFile(await (await download.value).path()) as bundle:
        assert b"helmet" in bundle.read("contact.json")
    await button(page, "Erase Ada").click()
    await button(dialog(page), "Erase").click()
    await shows(page, "No contacts yet")
    assert await site.sessions() == []


async def test_the_abilities_and_an_alert_target_are_set_up(site, browser):
    await site.save()
    page = await signed_in(browser, site, at="/agents/shop", timezone_id="Europe/Berlin")
    for title in ("Attributes", "Key events", "Handoff", "Retention"):
        await unfold(page, title)
    await field(page, "New attribute").fill("plan")
    await button(page, "Add attribute").click()
    await field(page, "Choices").press_sequentially("free, gold")
    await field(page, "Default").select_option("free")
    await inspect(page, "section-attributes")
    await field(page, "Keep a contact's key events across sessions").check()
    await field(page, "Let the agent fetch a person").check()
    await field(page, "Only in service hours").check()
    await field(page, "Saturday").fill("9:00 - 12:00")
    await inspect(page, "section-handoff")
    await field(page, "Retention days").fill("90")
    await publish(page)
    draft = ok(await site.admin.get("/api/agents/shop"))["draft"]
    assert (draft["attributes"]["plan"]["choices"], draft["attributes"]["plan"]["default"]) == (
        ["free", "gold"],
        "free",
    )
    assert (draft["handoff"]["timezone"], draft["handoff"]["hours"]["sat"]) == ("Europe/Berlin", ["09:00-12:00"])
    assert (draft["key_events"]["types"], draft["retention_days"]) == ([], 90)

    async with Webhook() as hook:
        await link(page, "Alerts").click()
        await button(page, "New target").click()
        await field(page, "Name").fill("pager")
        await field(page, "URL").fill(f"{hook.url}/token-in-path")
        await button(page, "Save").click()
        assert (await copyable(page, "Secret")).startswith("whsec_")
        await button(page, "Done").click()
        await button(page, "Test pager").click()
        await shows(page, "Last alert delivered")
        await inspect(page, "alerts")
