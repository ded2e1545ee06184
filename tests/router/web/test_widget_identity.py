"""Signing in and out on a site that has the widget."""

import asyncio

from playwright.async_api import expect

from tests.standins.base import WAIT_SECONDS
from tests.standins.website import Shop
from tests.visitors import SECRET, box, bubbles, chat, finished, identity, is_kept, launcher, say, widget

IDENTIFY = "token => Stellwerk.identify(token)"


def answered(*texts):
    return [said for text in texts for said in (text, f"You said: {text}")]


async def users(site):
    return [user if not (user := each["user_id"]).startswith("visitor:") else None for each in await site.sessions()]


async def test_a_chat_is_carried_over_at_sign_in_and_reset_drops_it_in_every_tab(site, browser, website):
    page = await browser.page(website.origin)
    await page.evaluate("Stellwerk.send('anonymous')")
    await expect(finished(chat(page))).to_have_count(2)
    await box(chat(page)).fill("half written")
    await page.evaluate("token => { Stellwerk.identify(token); Stellwerk.send('my order') }", identity("ada"))
    await expect(bubbles(chat(page))).to_have_text(answered("anonymous", "my order"))
    await expect(box(chat(page))).to_have_value("half written")

    signing_out = await page.context.new_page()
    await signing_out.goto(website.origin)
    await signing_out.evaluate("Stellwerk.reset()")
    await signing_out.close()
    await expect(bubbles(chat(page))).to_have_count(0)
    await expect(box(chat(page))).to_have_value("")
    assert not await is_kept(page, "half written")
    await say(chat(page), "next person")
    await expect(bubbles(chat(page))).to_have_text(answered("next person"))
    assert await users(site) == [None, "ada"]

    await page.evaluate("token => { Stellwerk.reset(); Stellwerk.identify(token) }", identity("ada", seconds=900))
    await expect(bubbles(chat(page))).to_have_text(answered("anonymous", "my order"))
    assert await users(site) == [None, "ada"]


async def test_the_next_user_gets_nothing_even_if_the_site_forgets_to_reset(site, browser, website):
    page = await browser.page(website.origin)
    await page.evaluate(IDENTIFY, identity("ada"))
    await page.reload()
    await page.evaluate("Stellwerk.send('Ada, on a page that does not identify')")
    await expect(finished(chat(page))).to_have_count(2)
    await box(chat(page)).fill("Ada's draft")
    await page.evaluate("token => { Stellwerk.identify(token); Stellwerk.send('Bob') }", identity("bob"))
    await expect(bubbles(chat(page))).to_have_text(answered("Bob"))
    await expect(box(chat(page))).to_have_value("")
    assert await users(site) == ["bob", None]


async def test_back_after_a_sign_out_shows_nothing_though_the_cache_gives_the_old_token(site, browser):
    await site.publish()
    async with Shop() as shop:
        tag = (await widget(site, allowed_origins=[shop.url], identity_secret=SECRET, greeting=""))["snippet"]
        shop.pages |= {"/": tag.replace(" defer", f' data-identity="{identity("ada")}" defer'), "/signed-out": tag}
        page = await browser.page(shop.url)
        await page.evaluate("Stellwerk.send('my address')")
        await expect(finished(chat(page))).to_have_count(2)
        await box(chat(page)).fill("my card")
        await page.goto(f"{shop.url}/signed-out")
        await page.evaluate("Stellwerk.reset()")
        await page.go_back()
        await expect(box(chat(page))).to_have_value("")
        await say(chat(page), "next person")
        await expect(bubbles(chat(page))).to_have_text(answered("next person"))
        assert await users(site) == [None, "ada"]


async def test_a_message_waits_for_a_promised_identity_and_follows_one_that_comes_unannounced(site, browser, website):
    page = await browser.page(website.origin)
    await page.evaluate("Stellwerk.identify(new Promise((resolve) => { window.give = resolve }))")
    await launcher(page).click()
    await say(chat(page), "early")
    await expect(bubbles(chat(page))).to_have_text(["early"])
    assert await users(site) == []
    await page.evaluate("token => give(token)", identity("ada"))
    await expect(bubbles(chat(page))).to_have_text(answered("early"))

    page, held = await browser.page(website.origin), asyncio.Future()
    await launcher(page).click()
    await say(chat(page), "first")
    await expect(finished(chat(page))).to_have_count(2)
    await page.route("**/messages", lambda route: held.set_result(route), times=1)
    await say(chat(page), "in flight")
    route = await asyncio.wait_for(held, WAIT_SECONDS)
    async with page.expect_response("**/welcome"):
        await page.evaluate(IDENTIFY, identity("bob"))
    await route.continue_()
    await expect(bubbles(chat(page))).to_have_text(answered("first", "in flight"))
    assert await users(site) == ["bob", "ada"]


async def test_a_message_with_an_expired_token_says_so_and_goes_once_the_site_renews_it(browser, website):
    page = await browser.page(website.origin)
    await page.evaluate("token => { Stellwerk.identify(token); Stellwerk.open() }", identity())
    await expect(box(chat(page))).to_be_focused()
    await page.evaluate(IDENTIFY, identity(seconds=-60))
    await say(chat(page), "one")
    await expect(chat(page).get_by_role("alert")).to_contain_text("could not confirm your sign-in")
    await page.evaluate(IDENTIFY, identity())
    await expect(bubbles(chat(page))).to_have_text(answered("one"))
    await expect(chat(page).get_by_role("alert")).to_have_count(0)

    await page.reload()
    renew = """([old, fresh]) => {
        addEventListener("stellwerk:identity-refused", ({ detail }) => {
            window.why = detail;
            Stellwerk.identify(Promise.resolve(fresh));
        });
        Stellwerk.identify(old);
        Stellwerk.send("two");
    }"""
    await page.evaluate(renew, [identity(seconds=-60), identity()])
    await expect(bubbles(chat(page))).to_have_text(answered("one", "two"))
    assert "expired" in await page.evaluate("why")
