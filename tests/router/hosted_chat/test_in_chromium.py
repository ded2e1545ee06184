"""MCP Apps, approvals, the Live Workspace and both OAuth flows, in the console."""

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.browser import WEB, assert_accessible
from tests.programs import need
from tests.router.hosted_chat.browsing import app_in, chat_page
from tests.router.web.console.pages import button, dialog, field, link, say, shows, signed_in
from tests.site import ok
from tests.standins.base import StandIn
from tests.visitors import finished

PUBLISHED = WEB / "node_modules" / "@modelcontextprotocol" / "server-basic-vanillajs" / "dist" / "index.js"
EMBED = """([tag, src]) => new Promise((done) => {
  const end = () => done();
  document.body.append(Object.assign(document.createElement(tag), { src, onload: end, onerror: end }));
})"""
LEAVE_WHEN_TOLD = """(url) => addEventListener("message", ({ data }) => data.method === "leave" && (location = url))"""


@pytest.fixture
def settings(request, settings, bundles):
    clock = {"command": need("node", "install Node.js 20 or later"), "args": [str(PUBLISHED), "--stdio"]}
    return settings | {"mcp_servers": {"clock": clock}} if "published" in request.node.name else settings


class Origin(StandIn):
    """Answers anyone, and notes what was asked for."""

    def __init__(self):
        super().__init__()
        self.paths = []
        self.app.router.add_route("*", "/{path:.*}", self._note)

    async def _note(self, request):
        self.paths.append(request.path)
        return web.Response(text="reached", headers={"Access-Control-Allow-Origin": "*"})


async def rpc(app, method, **params):
    return await app.evaluate("([method, params]) => rpc(method, params)", [method, params])


async def test_the_published_app_renders_and_calls_its_tool(site, browser):
    _, page = await chat_page(browser, site)
    await say(page, "get-time {}")
    await shows(page, "The assistant wants to run")
    await assert_accessible(page)
    await button(page, "Allow once").click()
    time = (app := await app_in(page)).locator("#server-time")
    await expect(time).to_contain_text("T")
    first = await time.inner_text()

    await expect(finished(page)).to_have_count(2)  # A growing reply moves the app.
    await button(app, "Get Server Time").click()
    await shows(page, "This app wants to run")
    await button(page, "Allow once").click()
    await expect(time).not_to_have_text(first)
    await expect(time).to_contain_text("Z")

    await page.reload()
    await expect((await app_in(page)).locator("#server-time")).to_have_text(first)


async def test_an_app_reaches_no_cookie_api_undeclared_origin_or_model_only_tool(shop, site, browser):
    browser.expected += ["Content Security Policy", "CORS policy", "sandboxed", "Unsafe attempt", "frame-ancestors"]
    async with Origin() as declared, Origin() as undeclared:
        shop.csp = {"connectDomains": [declared.url, site.url]}
        _, page = await chat_page(browser, site, shop)
        await page.evaluate("localStorage.setItem('ours', 'kept')")
        await say(page, "show {}")
        app = await app_in(page)

        async def attempt(code):
            return await app.evaluate(f"(async () => {{ try {{ return {code} }} catch (e) {{ return e.name }} }})()")

        assert await attempt("origin") == "null"
        for code in ("document.cookie", "top.document.cookie", "parent.document.body", "top.localStorage"):
            assert await attempt(code) == "SecurityError"
        assert await attempt("localStorage.getItem('ours')") is None

        # Even an app that declares the console's origin gets there without the sign-in.
        assert await attempt(f"await fetch('{site.url}/api/me', {{ credentials: 'include' }})") == "TypeError"
        blind = "{ method: 'POST', mode: 'no-cors', credentials: 'include', body: '{\"profile\": \"mine\"}' }"
        await attempt(f"(await fetch('{site.url}/api/chats', {blind})).type")
        assert len((await page.evaluate("fetch('/api/chats').then((it) => it.json())"))["chats"]) == 1

        assert "error" in await rpc(app, "tools/call", name="for_model", arguments={})
        assert "error" in await rpc(app, "tools/call", name="list_sessions", arguments={})
        assert (await rpc(app, "tools/call", name="renew", arguments={}))["_meta"]["pass"] == "only-for-the-app-2"
        assert shop.names == ["show", "renew"]

        assert await attempt(f"await (await fetch('{declared.url}/yes')).text()") == "reached"
        assert await attempt(f"await fetch('{undeclared.url}/fetch')") == "TypeError"
        assert await attempt(f"open('{undeclared.url}/window')") is None
        assert await attempt(f"top.location = '{undeclared.url}/top'") == "SecurityError"
        for tag in ("img", "script", "iframe"):
            await app.evaluate(EMBED, [tag, undeclared.url])
        await app.evaluate(LEAVE_WHEN_TOLD, f"{undeclared.url}/self")  # A frame that leaves may never answer.
        async with page.expect_console_message(
            lambda message: "frame-src" in message.text and "Framing" in message.text
        ):
            await app.parent_frame.evaluate("frames[0].postMessage({ method: 'leave' }, '*')")
        assert (declared.paths, undeclared.paths) == (["/yes"], [])


async def test_an_app_speaks_to_the_chat_changes_its_mode_and_is_told_before_it_closes(shop, site, browser, model):
    chat, page = await chat_page(browser, site, shop)
    await say(page, 'show {"colour": "red"}')
    app = await app_in(page)
    await shows(app, "only-for-the-app-1")
    await expect(finished(page)).to_have_count(2)  # A growing reply moves the app.
    assert (await app.evaluate("heard"))[0]["params"] == {"arguments": {"colour": "red"}}
    assert (await rpc(app, "resources/read", uri="shop://note"))["contents"][0]["text"] == "A note."

    await field(page, "Message").focus()
    await rpc(app, "ui/message", role="user", content=[{"type": "text", "text": "Unasked"}])
    await expect(field(page, "Message")).to_have_value("Unasked")
    assert await rpc(app, "ui/request-display-mode", mode="fullscreen") == {"mode": "inline"}
    assert (await rpc(app, "ui/open-link", url="javascript:alert(1)"))["isError"]
    await app.evaluate("(url) => void rpc('ui/open-link', { url })", f"{site.url}/healthz")
    async with page.context.expect_page() as opened:
        await link(page, "Open in a new tab").click()
    await (await opened.value).close()

    await rpc(app, "ui/update-model-context", structuredContent={"basket": "two apples"})
    await button(app, "Ask").click()
    await shows(finished(page), "You said: Clicked")
    assert "two apples" in model.exchanges[-1].told

    await button(app, "Enlarge").click()
    await app.wait_for_function("() => heard.some(({ params }) => params?.displayMode === 'fullscreen')")
    assert (await page.locator(".app-frame").bounding_box())["width"] == page.viewport_size["width"]
    await button(page, "Close the app").click()
    await expect(button(page, "Show the app")).to_be_visible()
    await chat.call("look")
    assert (
        "The app has closed." in model.exchanges[-1].briefings[-1] and "apples" not in model.exchanges[-1].briefings[-1]
    )


async def test_our_workspace_shows_a_session_live_and_takes_it_over(site, browser, model):
    agent = await site.agent()
    await agent.ask("Where is my order?")
    [session] = await site.sessions()
    _, page = await chat_page(browser, site, session_id=session["id"])
    await button(page, "Live Workspace").click()
    desk = await app_in(page.get_by_role("complementary", name="Live Workspace"))
    await shows(desk, "Answered by version 1")

    model.hold()
    await agent.send("Hello?")
    await (await model.next()).say("Let me see")
    await agent.send("It is order 124.")
    await shows(desk, "Let me see")
    await shows(desk, "Waiting for the next turn")
    await assert_accessible(desk)

    await button(desk, "Take over").click()
    await expect(button(desk, "Hand back")).to_be_visible()
    await say(desk, "It left today.")
    await expect(desk.locator(".chat-messages")).to_contain_text("It left today.")
    events = await agent.events(after=0)
    while (await events.next("message")).data["text"] != "It left today.":
        pass
    assert ok(await site.admin.get(f"/api/sessions/{session['id']}"))["with_staff"]

    await link(desk, "Open on the desk").click()
    await shows(desk, "It is yours.")


async def test_the_model_opens_the_workspace_and_the_person_chooses_a_session_in_it(site, browser, model):
    await (await site.agent()).ask("Where is my order?")
    [session] = await site.sessions()
    chat, page = await chat_page(browser, site)
    await say(page, "workspace_open {}")
    desk = await app_in(page.get_by_role("complementary", name="Live Workspace"))
    async with page.expect_response(lambda it: it.url.endswith("/context") and session["id"] in it.request.post_data):
        await desk.get_by_role("link", name="Where is my order?").click()
    await shows(desk, "Answered by version 1")
    await chat.call("list_agents")
    assert session["id"] in model.exchanges[-1].told


async def test_a_person_adds_a_server_with_oauth_and_consents_to_a_client(site, browser):
    """Our own `/mcp` is the other server, so one round trip shows both sides."""
    page = await signed_in(browser, site, "editor", "/tools")
    await button(page, "New server").click()
    await field(page, "Name").fill("far")
    await field(page, "URL").fill(f"{site.url}/mcp")
    await dialog(page).get_by_text("OAuth", exact=True).click()
    await button(page, "Save and connect").click()

    await shows(page, "“Stellwerk” wants to act as Editor")
    await assert_accessible(page)
    await field(page, "Publish").uncheck()
    await button(page, "Allow").click()

    await shows(dialog(page), "edit_draft")
    await expect(dialog(page).get_by_text("publish", exact=True)).to_have_count(0)
    await assert_accessible(page)
    await button(dialog(page), "Save").click()
    await expect(button(page, "Sign out of far")).to_be_visible()
