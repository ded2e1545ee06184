"""Driving the console as a person does: by the words on the screen."""

import asyncio

from playwright.async_api import expect

from router.http.access import COOKIE
from tests.accounts import member


async def signed_in(browser, site, role="owner", at="/", name=None, **options):
    """A page of the console, for a new account."""
    cookie = (await member(site, role, name)).cookies[COOKIE]
    page = await browser.page(**options)
    await page.context.add_cookies([{"name": COOKIE, "value": cookie, "url": site.url}])
    await page.goto(f"{site.url}/#{at}")
    return page


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def field(scope, label):
    return scope.get_by_label(label, exact=True).and_(scope.locator("input, textarea, select"))


def dialog(page):
    return page.get_by_role("dialog")


async def shows(scope, text):
    await expect(scope.get_by_text(text).filter(visible=True).first).to_be_visible()


async def comes_back_to(page):
    """The person returns from another window, whereupon the console reads anew what it shows."""
    await page.evaluate("dispatchEvent(new Event('focus'))")


async def held_back(page, pattern, method="POST"):
    """Keeps such requests from the server, as a slow network does. Gives the event that lets them through."""

    async def hold(route):
        if route.request.method == method:
            await released.wait()
        await route.fallback()

    released = asyncio.Event()
    await page.route(pattern, hold)
    return released


async def copyable(scope, label):
    """The value that is offered for copying under this label."""
    return await scope.get_by_role("figure", name=label).locator("code").inner_text()


async def say(page, text):
    await field(page, "Message").fill(text)
    await field(page, "Message").press("Enter")


async def unfold(scope, title):
    await scope.locator("summary", has_text=title).first.click()


async def publish(page):
    await button(page, "Publish").click()
    await button(page, "Publish now").click()
    await expect(dialog(page)).to_be_hidden()
