"""Each page in the menu, empty and full. With SCREENSHOTS naming a folder, all four looks are saved there."""

import os
from pathlib import Path

from playwright.async_api import expect

from tests.accounts import invitation, member
from tests.browser import DESKTOP, PHONE, assert_accessible
from tests.router.web.console.pages import button, dialog, field, say, shows, signed_in, unfold
from tests.site import ok

FOLDER = os.environ.get("SCREENSHOTS")
LOOKS = [("desktop", DESKTOP, "light"), ("phone", PHONE, "dark")]
if FOLDER:
    LOOKS += [("desktop", DESKTOP, "dark"), ("phone", PHONE, "light")]

PERSONA = """You answer for Velo Nord, a bicycle shop in Hamburg.

Be friendly and brief, and reply in the customer's language. Bikes can be returned within 14 days. \
If you do not know something, say so."""

TOO_WIDE = """[document.documentElement, ...document.querySelectorAll("main, dialog, .agent-pane")]
    .filter(element => element.scrollWidth > element.clientWidth + 1).map(element => element.tagName)"""


async def inspect(page, name):
    await expect(page.locator("h1").first).to_be_attached()
    await expect(page.locator(".loading")).to_have_count(0)
    for device, size, scheme in LOOKS:
        await page.set_viewport_size(size)
        await page.emulate_media(color_scheme=scheme)
        if FOLDER:
            await page.screenshot(path=Path(FOLDER, f"{name}-{device}-{scheme}.png"))
        assert await page.evaluate(TOO_WIDE) == [], (name, device)
        await assert_accessible(page)
    await page.set_viewport_size(DESKTOP)


async def tour(page, links, label):
    await expect(links.first).to_be_visible()
    for link in await links.filter(visible=True).all():
        await link.click()
        await expect(link).to_have_attribute("aria-current", "page")
        await inspect(page, f"{label}-{(await link.get_attribute('href')).rpartition('/')[2]}")


def menu(page):
    return page.get_by_role("navigation", name="Main").get_by_role("link")


async def test_empty_pages_fit_the_screen_and_pass_axe(site, browser):
    await inspect(await browser.page(site.url), "sign-in")
    await inspect(await browser.page(await invitation(site, "owner", "owner")), "join")
    page = await signed_in(browser, site, at="/start")
    await inspect(page, "start")
    await tour(page, menu(page), "empty")


async def test_full_pages_fit_the_screen_and_pass_axe(site, model, browser):
    await fill(site, model)
    page = await signed_in(browser, site, name="ada")
    await tour(page, menu(page), "full")

    await page.goto(f"{site.url}/#/sessions")
    await page.get_by_role("link", name="mia@example.com").click()
    await unfold(page, "Answered by")
    await inspect(page, "session")

    await page.goto(f"{site.url}/#/agents/shop")
    await field(page, "Persona").fill(PERSONA.replace("14", "30"))
    await say(page, "Can I still return my bike after three weeks?")
    await shows(page, "tokens in")
    await tour(page, page.get_by_role("navigation", name="Agent").get_by_role("link"), "agent")
    await button(page, "Publish").click()
    await expect(dialog(page)).to_be_visible()
    await inspect(page, "publish")


async def fill(site, model):
    model.script = lambda exchange: exchange.reply(
        "Yes, you have **30 days**. Bring the bike and your receipt to the shop, and we will refund it."
    )
    await site.profile(api_key="sk-for-the-picture")
    await site.publish(persona="You answer for a bicycle shop.")
    shop = await site.agent(persona=PERSONA)
    await site.save("a-name-as-long-as-a-name-can-be-" + "x" * 32, profile="gone", persona="word" * 200)
    for key, user in enumerate(["noah@example.com", "x" * 200, "mia@example.com"]):
        await shop.ask("Can I return a bike that I bought last week?", f"s{key}", user=user)
    ok(await site.admin.put("/api/mcp-servers/orders", json={"url": f"{model.url}/{'long/' * 30}mcp"}))
    ok(await site.admin.put("/api/channels/link", json={"kind": "share", "agent": "shop"}))
    widget = {"kind": "widget", "agent": "shop", "allowed_origins": ["https://shop.example"]}
    ok(await site.admin.put("/api/channels/website", json=widget))
    await member(site, "staff", "bob")
    await invitation(site, "editor", "cleo")
