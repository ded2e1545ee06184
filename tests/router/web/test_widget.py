import pytest
from playwright.async_api import expect

from tests.browser import PHONE, assert_accessible
from tests.site import ok
from tests.standins.website import Website
from tests.visitors import SECRET, box, bubbles, identity, say, widget

STORED = "[localStorage.length, sessionStorage.length, document.cookie]"


@pytest.fixture
async def website(site):
    await site.publish()
    async with Website(site.url) as shop:
        channel = await widget(site, allowed_origins=[shop.origin], identity_secret=SECRET, greeting="")
        shop.snippet = channel["snippet"]
        yield shop


def chat(page):
    return page.frame_locator("iframe")


def launcher(page):
    return page.locator("button.launcher")


async def test_it_stores_and_loads_nothing_until_opened_and_both_parts_are_small(site, browser, website):
    page, requested = await browser.page(), []
    page.on("request", lambda request: requested.append(request.url))

    async def loaded():
        """The sizes on the wire of the scripts and styles requested since the last call."""
        ours = [url for url in requested if url.startswith(site.url) and url.endswith((".js", ".css"))]
        requested.clear()
        answers = [await site.client().get(url, headers={"Accept-Encoding": "gzip"}) for url in ours]
        return [int(answer.headers["content-length"]) for answer in answers]

    await page.goto(website.origin)
    await expect(launcher(page)).to_be_visible()
    assert len(page.frames) == 1
    assert await page.evaluate(STORED) == [0, 0, ""]
    [loader] = await loaded()
    assert loader <= 5_000

    await launcher(page).click()
    await expect(box(chat(page))).to_be_focused()
    assert 20_000 < sum(await loaded()) <= 60_000
    assert await site.sessions() == []


async def test_it_chats_on_another_site_without_cookies_and_stays_on_the_next_page(browser, website):
    page = await browser.page(website.origin)
    await expect(launcher(page)).to_be_visible()
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")
    await expect(box(chat(page))).to_be_focused()
    await page.keyboard.type("hello\n")
    await expect(bubbles(chat(page))).to_have_text(["hello", "You said: hello"])
    await page.reload()
    await expect(bubbles(chat(page))).to_have_text(["hello", "You said: hello"])
    assert await page.context.cookies() == []
    assert await page.locator("iframe").evaluate("frame => frame.contentDocument") is None
    await assert_accessible(page.frames[1])

    await box(chat(page)).press("Escape")
    await expect(page.locator("iframe")).to_be_hidden()
    await expect(launcher(page)).to_be_focused()
    await assert_accessible(page)


async def test_a_page_that_is_opened_as_a_file_is_told_to_be_served(browser, website, tmp_path):
    (file := tmp_path / "index.html").write_text(website.snippet)
    page = await browser.page()
    async with page.expect_console_message(lambda message: "Serve it over HTTP" in message.text):
        await page.goto(file.as_uri())
    await expect(launcher(page)).to_have_count(0)


async def test_a_third_origin_gets_neither_bubble_nor_frame_nor_api(site, browser, website):
    browser.expected += ["frame-ancestors", "CORS"]
    async with Website(site.url) as stranger:
        stranger.snippet = f'{website.snippet}<iframe src="{site.url}/widget/site"></iframe>'
        page = await browser.page()
        async with page.expect_console_message(lambda message: "allowed_origins" in message.text):
            await page.goto(stranger.origin)
        await expect(launcher(page)).to_have_count(0)
        assert page.frames[1].url.startswith("chrome-error:")
        send = """url => fetch(url, {method: "POST", headers: {Authorization: `Bearer ${"x".repeat(40)}`},
            body: '{"text": "hi"}'}).then(() => "sent", () => "blocked")"""
        assert await page.evaluate(send, f"{site.url}/visitor/site/messages") == "blocked"
    assert await site.sessions() == []


async def test_the_site_sends_and_closes_and_a_reply_shows_on_the_bubble(model, browser, website):
    model.hold()
    page = await browser.page(website.origin, viewport=PHONE)
    await page.evaluate("Stellwerk.send('one')")
    step = await model.next()
    assert step.new_input == ["one"]
    assert await page.locator("iframe").bounding_box() == {"x": 0, "y": 0, **PHONE}
    await page.evaluate("Stellwerk.close()")
    await step.reply("Here")
    await expect(launcher(page)).to_have_accessible_name("Open chat, new messages: 1")
    await page.evaluate("Stellwerk.open()")
    await expect(bubbles(chat(page))).to_have_text(["one", "Here"])
    await chat(page).get_by_role("button", name="Close chat").click()
    await expect(launcher(page)).to_have_accessible_name("Open chat")


async def test_reset_drops_the_identity_and_the_visible_history_in_every_tab(site, browser, website):
    page = await browser.page(website.origin)
    await page.evaluate("Stellwerk.send('anonymous')")
    await expect(bubbles(chat(page))).to_have_count(2)
    await page.evaluate("token => { Stellwerk.identify(token); Stellwerk.send('my order') }", identity("ada"))
    await expect(bubbles(chat(page))).to_have_text(["my order", "You said: my order"])

    signing_out = await page.context.new_page()
    await signing_out.goto(website.origin)
    await signing_out.evaluate("Stellwerk.reset()")
    await expect(bubbles(chat(page))).to_have_count(0)
    assert await page.evaluate("localStorage.length") == 0
    await say(chat(page), "next person")
    await expect(bubbles(chat(page))).to_have_text(["next person", "You said: next person"])
    assert [session["user_id"] == "ada" for session in await site.sessions()] == [False, True, False]

    await page.evaluate("token => Stellwerk.identify(token)", identity("ada"))
    await expect(bubbles(chat(page))).to_have_text(["my order", "You said: my order"])


async def test_the_site_hears_of_a_refused_identity_and_renews_it(site, browser, website):
    page = await browser.page(website.origin)
    renew = """([old, fresh]) => {
        addEventListener("stellwerk:identity-refused", ({ detail }) => {
            window.why = detail;
            Stellwerk.identify(fresh);
        });
        Stellwerk.identify(old);
        Stellwerk.send("hello");
    }"""
    await page.evaluate(renew, [identity(seconds=-60), identity()])
    await expect(bubbles(chat(page))).to_have_text(["hello", "You said: hello"])
    assert "expired" in await page.evaluate("why")


async def test_the_inline_embed_fills_its_place_in_the_pages_language(site, browser, website):
    website.snippet = website.snippet.replace(" defer", ' data-target="#help" data-language="de"')
    page = await browser.page(website.origin)
    await expect(chat(page).get_by_placeholder("Nachricht schreiben")).not_to_be_focused()
    await expect(launcher(page)).to_be_hidden()
    assert await page.locator("iframe").bounding_box() == await page.locator("#help").bounding_box()
    assert await page.evaluate(STORED) == [0, 0, ""]
    await say(chat(page), "Hallo")
    await expect(bubbles(chat(page))).to_have_count(2)
    [session] = await site.sessions()
    ok(await site.admin.post(f"/api/sessions/{session['id']}/takeover"))
    await expect(bubbles(chat(page)).last).to_contain_text("Ein Mitglied unseres Teams")


async def test_a_repeated_tag_gives_one_bubble_and_an_inline_chat_beside_it_shares_the_identity(browser, website):
    website.snippet = website.snippet.replace(" defer", ' defer data-target="#help"') + website.snippet * 2
    page = await browser.page(website.origin)
    await page.evaluate("token => { Stellwerk.identify(token); Stellwerk.send('hello') }", identity())
    await expect(bubbles(page.frame_locator("body > stellwerk-chat iframe"))).to_have_count(2)
    await expect(page.locator("stellwerk-chat")).to_have_count(2)
    await say(inline := page.frame_locator("#help iframe"), "again")
    await expect(bubbles(inline)).to_have_text(["hello", "You said: hello", "again", "You said: again"])


async def test_the_closed_bubble_counts_answers_on_later_pages_until_they_are_seen(site, browser, website):
    page = await browser.page(website.origin)
    await launcher(page).click()
    await say(chat(page), "hello")
    await expect(bubbles(chat(page))).to_have_count(2)
    await launcher(page).click()
    await page.goto("about:blank")
    path = f"/api/sessions/{(await site.sessions())[0]['id']}/messages"
    ok(await site.admin.post(path, json={"text": "While you were away"}))
    await page.goto(website.origin)
    await expect(page.locator(".badge")).to_have_text("1")
    ok(await site.admin.post(path, json={"text": "And now"}))
    await expect(page.locator(".badge")).to_have_text("2")
    await launcher(page).click()
    await launcher(page).click()
    await page.reload()
    await expect(bubbles(chat(page))).to_have_count(4)
    await expect(page.locator(".badge")).to_have_text("")
