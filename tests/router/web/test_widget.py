import pytest
from playwright.async_api import expect

from tests.browser import PHONE, WEB, assert_accessible
from tests.site import ok, until
from tests.standins.website import Shop, Website
from tests.visitors import box, bubbles, chat, finished, identity, is_kept, launcher, say, widget

STORED = "[localStorage.length, sessionStorage.length, document.cookie]"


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

        async def frame_is_refused():
            return any(frame.url.startswith(("chrome-error:", "about:neterror")) for frame in page.frames[1:])

        await until(frame_is_refused)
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
    await expect(page.locator("iframe")).to_be_hidden()
    await step.reply("Here")
    await expect(launcher(page)).to_have_accessible_name("Open chat, new messages: 1")
    await page.evaluate("Stellwerk.open()")
    await expect(bubbles(chat(page))).to_have_text(["one", "Here"])
    await chat(page).get_by_role("button", name="Close chat").click()
    await expect(launcher(page)).to_have_accessible_name("Open chat")


async def test_the_model_learns_the_page_of_each_message_without_its_secrets_and_the_context(model, browser, website):
    website.snippet = website.snippet.replace(" defer", ' data-page-query="size" defer')
    page = await browser.page(f"{website.origin}/?size=L&t=hush#hush")
    await page.evaluate("Stellwerk.setContext({ sku: 'LG-1' }); Stellwerk.send('This in M?')")
    await expect(finished(chat(page))).to_have_count(2)
    await page.evaluate("history.pushState(null, '', '/cart'); document.title = 'Cart'; Stellwerk.setContext(null)")
    await say(chat(page), "And now?")
    await expect(finished(chat(page))).to_have_count(4)
    first, second = model.exchanges[-1].briefings
    assert f'(unverified): {{"url":"{website.origin}/?size=L","title":"Shop"}}' in first
    assert '(unverified): {"sku":"LG-1"}' in first
    assert f'{{"url":"{website.origin}/cart","title":"Cart"}}' in second and "No longer so: What the site" in second

    website.snippet = website.snippet.replace(" defer", ' data-page="off" defer')
    page = await browser.page(website.origin)
    await page.evaluate("Stellwerk.setContext({ long: 'x'.repeat(5000) }); Stellwerk.send('Where am I?')")
    await expect(finished(chat(page))).to_have_count(2)
    assert "unverified" not in model.exchanges[-1].briefings[0]


async def test_the_inline_embed_fills_its_place_in_the_pages_language(site, browser, website):
    website.snippet = website.snippet.replace(" defer", ' data-target="#help" data-language="de"')
    page = await browser.page(website.origin)
    await expect(chat(page).get_by_placeholder("Nachricht schreiben")).not_to_be_focused()
    await expect(launcher(page)).to_be_hidden()
    assert await page.locator("iframe").bounding_box() == await page.locator("#help").bounding_box()
    assert await page.evaluate(STORED) == [0, 0, ""]
    await say(chat(page), "Hallo")
    await expect(finished(chat(page))).to_have_count(2)
    [session] = await site.sessions()
    ok(await site.admin.post(f"/api/sessions/{session['id']}/takeover"))
    await expect(bubbles(chat(page)).last).to_contain_text("Ein Mitglied unseres Teams")


async def test_a_repeated_tag_gives_one_bubble_and_an_inline_chat_beside_it_shares_the_identity(browser, website):
    website.snippet = website.snippet.replace(" defer", ' defer data-target="#help"') + website.snippet * 2
    page = await browser.page(website.origin)
    await page.evaluate("token => { Stellwerk.identify(token); Stellwerk.send('hello') }", identity())
    await expect(finished(page.frame_locator("body > stellwerk-chat iframe"))).to_have_count(2)
    await expect(page.locator("stellwerk-chat")).to_have_count(2)
    await say(inline := page.frame_locator("#help iframe"), "again")
    await expect(bubbles(inline)).to_have_text(["hello", "You said: hello", "again", "You said: again"])


async def test_a_draft_and_a_message_that_is_being_retried_outlast_a_page_change(site, browser, website):
    page = await browser.page(website.origin)
    await launcher(page).click()
    await box(chat(page)).fill("Where is my")
    await until(lambda: is_kept(page, "Where"))
    await page.goto(f"{website.origin}/?next")
    await expect(box(chat(page))).to_have_value("Where is my")

    await page.route("**/messages", lambda route: route.abort())
    await say(chat(page), "Where is my order?")
    await expect(chat(page).get_by_role("status")).to_contain_text("No connection")
    await box(chat(page)).fill("It is urgent")
    await until(lambda: is_kept(page, "urgent"))
    await page.goto("about:blank")
    await page.unroute("**/messages")
    await page.goto(website.origin)
    await expect(bubbles(chat(page))).to_have_text(["Where is my order?", "You said: Where is my order?"])
    await expect(box(chat(page))).to_have_value("It is urgent")


@pytest.mark.chromium_only("act as a touch screen")
async def test_on_a_phone_back_closes_the_chat_and_opening_draws_no_ring(browser, website):
    page = await browser.page(f"{website.origin}/?first", viewport=PHONE, has_touch=True)
    await page.goto(website.origin)
    await launcher(page).tap()
    await expect(chat(page).get_by_role("heading")).to_be_focused()
    await expect(chat(page).locator(":focus")).to_have_css("outline-style", "none")
    await expect(page.locator(".panel")).to_have_css("user-select", "none")
    await page.evaluate("history.back()")
    await expect(page.locator("iframe")).to_be_hidden()
    assert page.url == f"{website.origin}/"

    await launcher(page).tap()
    await chat(page).get_by_role("button", name="Close chat").tap()
    await until(lambda: page.evaluate("!history.state"))
    await page.go_back()
    await expect(page).to_have_url(f"{website.origin}/?first")


@pytest.mark.parametrize("tag_in", ["head", "body"])
async def test_with_turbo_the_chat_stays_through_links_and_back(site, browser, tag_in):
    await site.publish()
    async with Shop() as shop:
        tag = (await widget(site, allowed_origins=[shop.url], greeting=""))["snippet"]
        shop.pages["/turbo.js"] = (WEB / "node_modules/@hotwired/turbo/dist/turbo.es2017-umd.js").read_text()
        head, body = (tag, "") if tag_in == "head" else ("", tag)
        for path, other in (("/", "/bikes"), ("/bikes", "/")):
            shop.pages[path] = (
                f'<!doctype html><head><script src="/turbo.js"></script>{head}</head>'
                f'<body><h1>{path}</h1><a href="{other}">On</a>{body}</body>'
            )

        async def arrives_at(path):
            """Turbo may show a kept copy of the page first."""
            await expect(page.locator("html:not([aria-busy]) h1")).to_have_text(path)

        page = await browser.page(shop.url)
        await page.evaluate("window.visits = 0; addEventListener('turbo:visit', () => visits++)")
        await launcher(page).click()
        await say(chat(page), "hello")
        await expect(finished(chat(page))).to_have_count(2)
        await box(chat(page)).fill("And also")
        await page.get_by_role("link").click()
        await arrives_at("/bikes")
        await expect(box(chat(page))).to_have_value("And also")
        await page.evaluate("history.back()")
        await arrives_at("/")
        await expect(finished(chat(page))).to_have_count(2)
        await expect(page.locator("stellwerk-chat")).to_have_count(1)

        await launcher(page).click()
        await page.set_viewport_size(PHONE)
        await launcher(page).click()
        await page.evaluate("history.back()")
        await expect(page.locator("iframe")).to_be_hidden()
        assert await page.evaluate("visits") == 2
        await page.get_by_role("link").click()
        await arrives_at("/bikes")
        await page.evaluate("history.back()")
        await arrives_at("/")
