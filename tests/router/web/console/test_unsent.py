"""Text that was typed and not sent."""

from playwright.async_api import expect

from tests.router.web.console.pages import button, field, link, signed_in
from tests.visitors import Visitor, share


async def test_an_unsent_answer_stays_with_its_session_and_its_writer(site, browser):
    await site.publish()
    channel = await share(site)
    first, second = Visitor(site, channel), Visitor(site, channel)
    for visitor in (first, second):
        await visitor.ask("hello")
    page = await signed_in(browser, site, at=f"/sessions/{first.session}")
    await field(page, "Message").fill("Dear Mia,")
    await link(page, "Contacts").click()
    await page.goto(f"{site.url}/#/desk/{second.session}")
    await expect(field(page, "Message")).to_have_value("")
    await page.goto(f"{site.url}/#/desk/{first.session}")
    await page.reload()
    await expect(field(page, "Message")).to_have_value("Dear Mia,")

    await button(page, "Sign out").click()
    await expect(page.get_by_role("heading", name="Sign in", exact=True)).to_be_visible()  # The page has been reloaded.
    await expect(field(page, "Password")).to_be_visible()
    assert await page.evaluate("sessionStorage.length") == 0
