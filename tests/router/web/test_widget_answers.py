"""An answer of the staff, or the outcome of an action, reaches the visitor."""

from playwright.async_api import expect

from engine.abilities.verifiers import VERIFIED
from engine.sessions import seen
from tests.actions import Till, calling, obey, reach
from tests.browser import PHONE, assert_accessible
from tests.people import latest_session
from tests.router.web.console import pages as console
from tests.site import ok, until
from tests.verification import Gate, draft, lapse, proof
from tests.visitors import box, bubbles, chat, days_pass, finished, identity, launcher, say, staff_say, until_seen


def badge(page):
    return page.locator(".badge")


async def test_an_answer_comes_after_new_conversation_and_the_desk_shows_when_it_is_seen(site, browser, website):
    page = await browser.page(website.origin)
    await page.evaluate("Stellwerk.send('My wheel is bent')")
    await expect(finished(chat(page))).to_have_count(2)
    for place in (0, 1):
        await chat(page).get_by_role("button", name="New conversation").nth(place).click()
    await expect(bubbles(chat(page))).to_have_count(0)
    await launcher(page).click()

    desk = await console.signed_in(browser, site, "staff", f"/desk/{await latest_session(site)}")
    await console.say(desk, "We will send a new one.")
    await expect(badge(page)).to_have_text("1")
    await expect(desk.locator(".delivery")).to_have_text("Not seen yet")
    await page.bring_to_front()
    await launcher(page).click()
    await expect(bubbles(chat(page)).last).to_have_text("We will send a new one.")
    await expect(desk.locator(".delivery")).to_have_text("Seen")
    await say(chat(page), "To my office, please")
    await expect(bubbles(chat(page)).last).to_have_text("To my office, please")
    await expect(bubbles(desk).last).to_have_text("To my office, please")


async def test_the_bubble_counts_until_it_is_seen_after_days_an_archive_and_a_new_sign_in(site, browser, website):
    page = await browser.page(website.origin)
    await launcher(page).click()
    await say(chat(page), "hello")
    await expect(finished(chat(page))).to_have_count(2)
    await until_seen(site, await staff_say(site, session := await latest_session(site), "Let me look"))
    await launcher(page).click()
    await page.goto("about:blank")
    await staff_say(site, session, "While you were away")
    ok(await site.admin.post(f"/api/sessions/{session}/resolve"))
    await days_pass(site, 5)
    ok(await site.admin.post(f"/api/sessions/{session}/archive"))
    await page.goto(website.origin)
    await expect(badge(page)).to_have_text("1")

    async with page.expect_response("**/sign-in"):
        await page.evaluate("token => Stellwerk.identify(token)", identity("ada"))
    await page.evaluate("Stellwerk.reset()")
    await expect(badge(page)).to_have_text("")
    last = await staff_say(site, session, "And now")
    await page.evaluate("token => Stellwerk.identify(token)", identity("ada", seconds=900))
    await expect(badge(page)).to_have_text("2")
    await launcher(page).click()
    await expect(box(chat(page))).to_be_focused()
    await until_seen(site, last)
    await launcher(page).click()

    other_device = await browser.page(website.origin)
    await other_device.evaluate("token => Stellwerk.identify(token)", identity("ada"))
    await expect(bubbles(chat(other_device))).to_have_count(6)
    await expect(badge(other_device)).to_have_text("")


async def test_a_guest_is_verified_confirms_a_refund_leaves_and_finds_the_outcome(site, model, browser, website):
    async def script(exchange):
        news = " ".join(exchange.new_input)
        if "has run" in news:
            await exchange.reply("Your 189 EUR are on their way.")
        elif "approval" in news:
            await exchange.reply("Thank you.")
        else:
            await obey(exchange)

    model.script = script
    async with Till() as till, Gate() as gate:
        await till.register(site)
        await gate.register(site)
        await site.publish(
            **draft({"confirm": "Refund {amount} EUR?", "approve": {"argument": "amount", "above": 100}})
        )
        page = await browser.page(website.origin, viewport=PHONE)
        await launcher(page).click()
        for said, answer in ((calling(amount=189), "no such tool"), (proof(), VERIFIED)):
            await say(chat(page), said)
            await expect(bubbles(chat(page)).last).to_contain_text(answer)
        await say(chat(page), calling(amount=189))
        await expect(bubbles(chat(page)).last).to_have_text("Refund 189 EUR?")
        await assert_accessible(page.frames[1])
        await console.button(chat(page), "Yes").click()
        await expect(finished(chat(page)).last).to_contain_text("Our team has to approve this first.")
        [action] = await reach(site, "approving")

        async def has_seen_that():
            return not await site.app.engine.store.read(seen.answer_waits, action["session_id"])

        await until(has_seen_that)
        await page.goto("about:blank")
        await days_pass(site, 6)
        await lapse(site, at=action["confirmed_at"] + 1e-6)
        assert not till.calls

        desk = await console.signed_in(browser, site, "staff", "/desk")
        await desk.get_by_role("region", name="Actions").get_by_role("link").click()
        await expect(desk.locator(".chat-prompt")).to_have_count(1)
        await expect(desk.get_by_role("complementary", name="Details")).to_contain_text("number: 1By check. It lapsed")
        await console.button(desk, "Approve").click()
        await expect(desk.locator(".chat-prompt summary").last).to_contain_text("has run")
        await reach(site, "done")
        await expect(finished(desk).last).to_have_text("Your 189 EUR are on their way.")
        assert till.calls == [{"amount": 189, "customer": "1"}]

    await days_pass(site, 6)
    await page.goto(website.origin)
    await expect(badge(page)).to_have_text("1")
    await launcher(page).click()
    await expect(bubbles(chat(page)).last).to_have_text("Your 189 EUR are on their way.")
    await expect(chat(page).locator("body")).not_to_contain_text("Your call of")
