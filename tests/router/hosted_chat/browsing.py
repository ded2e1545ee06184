"""A chat's page, and the frames of its apps."""

from router.http.access import COOKIE
from tests.accounts import member
from tests.tool_chats import ToolChat


async def chat_page(browser, site, server=None, page_options=None, **settings):
    """A new editor's chat, and its page."""
    chat = await ToolChat.start(site, await member(site, "editor"), server, **settings)
    page = await browser.page(**page_options or {})
    await page.context.add_cookies([{"name": COOKIE, "value": chat.http.cookies[COOKIE], "url": site.url}])
    async with page.expect_response("**/views"):  # Only an app that comes after these counts as new.
        await page.goto(f"{site.url}/#/chats/{chat.id}")
    return chat, page


async def app_in(scope):
    """The frame of the app itself, inside the sandbox, once it has been initialised."""
    outer = await (await scope.locator(".app-frame[aria-busy=false] iframe").element_handle()).content_frame()
    return await (await outer.wait_for_selector("iframe")).content_frame()
