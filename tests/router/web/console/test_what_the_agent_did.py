"""Tool calls in Sessions, on the desk and in an archive."""

from playwright.async_api import expect

from tests.engine.tools.conftest import shop  # noqa: F401
from tests.knowledge import upload
from tests.people import call, latest_session
from tests.router.web.console.pages import button, shows, signed_in, unfold
from tests.router.web.console.test_every_page import inspect
from tests.site import ok
from tests.standins.model import calling

LONG_ID = 9007199254740993


async def test_the_team_sees_each_call_beside_its_reply_however_old_it_is(site, model, browser, shop):  # noqa: F811
    async def script(exchange):
        if exchange.new_input != ["Refund all four."]:
            return await calling(exchange)
        for item in ("bell", "lamp", "lock", "<b>pump</b>"):
            await exchange.call("refund", {"reason": item})
        return await exchange.end()

    model.script = script
    pins = {"orders": {"refund": {"customer": {"verified": "user"}}}}
    agent = await site.agent(http_tools={"orders": ["refund"]}, pins=pins, handoff={})
    await agent.ask("Refund all four.", user=str(LONG_ID))
    for number in range(32):
        await agent.ask(f"Message {number}")
    session = await latest_session(site)
    page = await signed_in(browser, site, "staff", f"/desk/{session}")
    calls = page.get_by_role("list", name="Tool calls").get_by_role("listitem")

    async def sees_all():
        await expect(calls).to_have_count(1)
        await shows(calls, "Wants a person")
        await button(page, "Show earlier messages").click()
        await expect(calls).to_have_count(5)
        reply = page.locator(".chat-assistant").first
        await unfold(reply, "<b>pump</b>")
        await expect(reply.locator("details[open] pre")).to_have_text(
            [f'{{"reason":"<b>pump</b>","customer":{LONG_ID}}}', "POST /api/refunds"]
        )

    await shows(page, "You said: Message 31")
    await agent.send(call("hand_off", note="Wants a person"))
    await shows(page, "Waiting for a person.")
    await sees_all()
    await inspect(page, "desk-calls")
    await page.goto(f"{site.url}/#/sessions/{session}")
    await shows(page, "With staff")
    await sees_all()
    await shows(page, "4 tool calls")
    for action in ("resolve", "archive"):
        ok(await site.admin.post(f"/api/sessions/{session}/{action}"))
    await page.goto(f"{site.url}/#/archives/{session}")
    await shows(page, "Archived. Reading it changes nothing.")
    await sees_all()


async def test_the_team_sees_the_passages_of_a_reply_while_their_document_has_them(site, browser):
    ok(await site.admin.put("/api/knowledge/help", json={}))
    ok(await upload(site, "returns.txt", "Unused goods can go back within <b>30</b> days."))
    await (await site.agent(knowledge=["help"])).ask("Can unused goods go back?")
    session = await latest_session(site)
    page = await signed_in(browser, site, "staff", f"/desk/{session}")
    await unfold(page, "1 passage given")
    await shows(page.locator("details[open]"), "within <b>30</b> days")

    ok(await upload(site, "returns.txt", "Unused goods can go back within 14 days."))
    await page.goto(f"{site.url}/#/sessions/{session}")
    await unfold(page, "1 passage given")
    await shows(page.locator("details[open]"), "Its document has been changed or deleted since.")
