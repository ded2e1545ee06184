"""An answer of the staff reaches the visitor, and the staff can tell."""

from playwright.async_api import expect

from tests.people import latest_session
from tests.router.web.console import pages as console
from tests.site import ok
from tests.visitors import box, bubbles, chat, days_pass, identity, launcher, say, staff_say, until_seen


def badge(page):
    return page.locator(".badge")


async def test_an_answer_comes_after_new_conversation_and_the_desk_shows_when_it_is_seen(site, browser, website):
    page = await browser.page(website.origin)
    await page.evaluate("Stellwerk.send('My wheel is bent')")
    await expect(bubbles(chat(page))).to_have_count(2)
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
    await expect(bubbles(chat(page))).to_have_count(2)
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
