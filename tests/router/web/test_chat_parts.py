"""Choices, cards and the staff's files in the chat component."""

import pytest
from aiohttp import web
from playwright.async_api import expect

from engine.messages.notices import CATALOGUE
from tests.actions import calling, obey
from tests.browser import PHONE, assert_accessible
from tests.people import latest_session
from tests.router.web.console import pages as console
from tests.router.web.console.pages import button
from tests.site import ok
from tests.standins.base import StandIn
from tests.visitors import PIXEL, box, bubbles, say, share

BIKES = ["City bike <b>Nova</b>", "Cargo bike", "Folding bike"]


class Pictures(StandIn):
    """`referrers` has that of each request."""

    def __init__(self):
        super().__init__()
        self.app.router.add_get("/{name}", self._picture)
        self.referrers = []

    async def _picture(self, request):
        self.referrers.append(request.headers.get("Referer"))
        return web.Response(body=PIXEL, content_type="image/png")


@pytest.fixture
async def pictures():
    async with Pictures() as server:
        yield server


@pytest.mark.chromium_only("save a download")
async def test_parts_show_on_a_phone_and_a_choice_is_pressed_once(site, model, pictures, browser):
    model.script = obey
    await site.publish(options={"picture_hosts": ["127.0.0.1"]})
    link = await share(site, greeting="")
    page = await browser.page(link["url"], viewport=PHONE, color_scheme="dark")
    card = {"text": "From 899 EUR, with lights and a rack", "link": "https://shop.example/bikes"}
    cards = [{"title": title, "image": f"{pictures.url}/{n}.png", **card} for n, title in enumerate(BIKES)]
    await say(page, options := calling("show_options", text="Which size?", choices=["M", "L"], cards=cards))
    await expect(page.locator(".chat-cards img").first).to_have_js_property("naturalWidth", 1)
    await expect(page.get_by_role("link", name=BIKES[0])).to_have_attribute("href", card["link"])
    await expect(page.locator("[aria-live]")).to_contain_text("Choices: M, L.")
    await assert_accessible(page)
    assert set(pictures.referrers) == {None}

    session = await latest_session(site)
    desk = await console.signed_in(browser, site, at=f"/desk/{session}")
    await expect(desk.locator(".chat-cards img").first).to_have_js_property("naturalWidth", 1)
    await expect(button(desk, "M")).to_be_disabled()
    await desk.evaluate("location.hash = '/agents/shop'")
    await expect(desk.get_by_role("region", name="Debug chat")).to_be_visible()
    await console.say(desk, options)
    await button(desk, "L").click()
    await expect(bubbles(desk).last).to_have_text("You said: L")

    follower, deaf = await page.context.new_page(), await page.context.new_page()
    await deaf.route("**/events?*", lambda route: route.abort())
    for tab in (follower, deaf):
        await tab.goto(link["url"])
        await expect(button(tab, "M")).to_be_enabled()
    await button(page, "M").dblclick()
    for tab in (page, follower):
        await expect(bubbles(tab)).to_have_text([options, "Which size?", "M", "You said: M"])
        await expect(button(tab, "L")).to_be_disabled()
    await button(deaf, "L").click()
    await expect(deaf.get_by_role("alert")).to_have_text(CATALOGUE["choice_closed"]["en"])
    await expect(button(deaf, "M")).to_be_disabled()
    await expect(box(deaf)).to_have_value("")
    await page.reload()
    await expect(bubbles(page)).to_have_count(4)
    await expect(button(page, "L")).to_be_disabled()

    await say(page, options)
    await expect(button(page, "L")).to_have_count(2)
    await say(page, "l")
    await expect(bubbles(page).last).to_have_text("You said: L")
    await expect(button(page, "L").last).to_be_disabled()

    files = {"label.txt": b"A label", "rack.png": PIXEL}
    sent = [ok(await site.admin.post("/api/files", params={"name": n}, content=files[n]))["id"] for n in files]
    ok(await site.admin.post(f"/api/sessions/{session}/messages", json={"attachments": [{"id": id} for id in sent]}))
    await expect(page.get_by_role("img", name="rack.png")).to_be_visible()
    await expect(page.locator("[aria-live]")).to_have_text("label.txt rack.png")
    await assert_accessible(page)
    async with page.expect_download() as saving:
        await page.get_by_role("button", name="label.txt").click()
    assert (await (await saving.value).path()).read_bytes() == b"A label"
