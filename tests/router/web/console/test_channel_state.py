"""A channel has one state, which the console, the API, a check and `doctor` all tell."""

from playwright.async_api import expect

from tests.channels.admin import check
from tests.channels.platforms.telegram import Telegram
from tests.command_line import CommandLine
from tests.engine.insight.figures import PRICES, SHOP
from tests.router.web.console.pages import button, comes_back_to, dialog, field, shows, signed_in
from tests.site import ok, refused
from tests.visitors import Visitor, share


async def test_a_row_follows_a_token_that_is_wrong_corrected_revoked_and_accepted_again(site, browser):
    await site.publish()
    telegram = Telegram()
    async with telegram.server as api:
        await telegram.connect(site, bot_token="1:wrong")
        page = await signed_in(browser, site, "editor", "/channels")
        row = page.get_by_role("listitem").filter(has=button(page, "Check line"))

        async def tells(badge, note):
            await expect(button(page, "Check line")).not_to_have_attribute("aria-busy", "true")
            await expect(row.locator(".badge")).to_have_text(badge)
            await expect(row.locator(".note")).to_have_count(1 if note else 0)
            if note:
                await expect(row.locator(".note")).to_contain_text(note)

        await button(page, "Check line").click()
        await tells("Needs attention", "@BotFather")
        await button(page, "Edit line").click()
        await field(page, "Bot token").fill(api.token)
        await button(page, "Save and check").click()
        await expect(dialog(page).get_by_role("status")).to_contain_text("Shop_Bot")
        await button(page, "Done").click()
        await tells("Running", None)

        await button(page, "Check line").click()
        await tells("Running", "Shop_Bot")
        token, api.token = api.token, "revoked"
        assert not (await check(site))["ok"]  # A colleague's check counts for everyone.
        await comes_back_to(page)
        await tells("Needs attention", "@BotFather")
        api.token = token
        await button(page, "Check line").click()
        await tells("Running", "Shop_Bot")


async def test_a_channel_that_refuses_everyone_says_why_everywhere(site, browser, tmp_path):
    await site.profile(**PRICES)
    await site.save()
    link = await share(site, message_limit=1)
    page = await signed_in(browser, site, "editor", "/channels")

    async def is_in(state, badge, cause=None):
        view, checked = ok(await site.admin.get("/api/channels/link")), await check(site, "link")
        assert view["state"] == checked["state"] == state
        assert checked["ok"] is (state in ("running", "unpublished"))
        await comes_back_to(page)
        await expect(page.locator(".item .badge")).to_have_text(badge)
        await expect(page.locator(".item .note")).to_have_text([view["problem"]] if cause else [])
        assert (cause in view["problem"] and view["problem"] in checked["detail"]) if cause else not view["problem"]
        return view["problem"]

    await is_in("unpublished", "Agent not published", "once it is published")
    await site.publish()
    await is_in("running", "Running")
    await Visitor(site, link).ask("Hello")
    refused(await Visitor(site, link).post("Hello"), 429, "link_used_up")
    said = await is_in("used_up", "Used up", "message limit")
    assert f"FAILED  channel link: {said}" in (await CommandLine(tmp_path, site).run("doctor")).out
    await share(site, expires_at="2020-01-01T00:00:00Z")
    await is_in("expired", "Expired", "expired")
    await share(site, daily_tokens=10)
    await is_in("budget_spent", "Budget spent", "10 tokens for today")
    await share(site)
    ok(await site.admin.put(f"{SHOP}/budget", json={"monthly": 0.01}))
    await is_in("budget_spent", "Budget spent", "monthly budget of shop")
    ok(await site.admin.put(f"{SHOP}/budget", json={"monthly": 5}))
    await is_in("running", "Running")


async def test_an_alert_target_says_so_when_a_colleague_has_deleted_its_channel(site, browser):
    await site.publish()
    telegram = Telegram()
    async with telegram.server:
        await telegram.connect(site)
        telegram.server.chats[5] = []
        ok(await site.admin.put("/api/alerts/team", json={"channel": "line", "chat": "5"}))
        ok(await site.admin.post("/api/alerts/team/test"))
        page = await signed_in(browser, site, "editor", "/alerts")
        await shows(page, "Last alert delivered")
        ok(await site.admin.delete("/api/channels/line"))
        await comes_back_to(page)
        await shows(page, "It gets no alerts: the channel line was deleted")
        await expect(page.get_by_text("Last alert delivered")).to_be_hidden()
