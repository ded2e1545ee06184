"""The desk under double clicks, lost connections, and a colleague who acts at the same time."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.accounts import member
from tests.browser import no_button_is_busy
from tests.people import call, latest_session, visitor_asks
from tests.router.web.console.pages import button, dialog, field, held_back, link, say, shows, signed_in
from tests.router.web.console.test_every_page import inspect
from tests.site import ok, until
from tests.visitors import SECRET, Visitor, identity, widget

pytestmark = pytest.mark.usefixtures("obedient_model")


async def slow_double_click(page, name, then):
    """The second click comes once the page shows the first one's effect, as it does with a quick server."""
    await button(page, name).click()
    await shows(page, then)
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await no_button_is_busy(page)


async def loses_the_answer_once(page, pattern):
    async def lose(route):
        if route.request.method != "POST" or lost.is_set():
            return await route.fallback()
        await route.fetch()
        lost.set()
        return await route.abort()

    lost = asyncio.Event()
    await page.route(pattern, lose)
    return lost


async def test_a_double_click_or_an_outdated_screen_does_nothing_unmeant(site, browser):
    agent = await site.agent(handoff={"hours": {}})
    await agent.ask(call("hand_off", note="A bent wheel"), user="mia")
    session = await latest_session(site)
    url, lee = f"/api/sessions/{session}", await member(site, "staff", "lee")
    kim = await signed_in(browser, site, "staff", f"/desk/{session}", "kim")
    actions = []
    kim.on("request", lambda sent: sent.method == "POST" and actions.append(sent.url.rpartition("/")[2]))
    for page in ("sessions", "desk"):
        await kim.goto(f"{site.url}/#/{page}/{session}")
        await expect(kim).to_have_title(("(1) Desk" if page == "desk" else "Sessions") + " · Stellwerk")
        await slow_double_click(kim, "Take over", then="It is yours.")
        await slow_double_click(kim, "Hand back", then="The agent is answering.")
    await button(kim, "Take over").click()
    await shows(kim, "It is yours.")
    await shows(kim.get_by_role("region", name="Conversation"), "Our team is away")
    assert actions == ["takeover", "handback"] * 2 + ["takeover"]
    assert ok(await lee.get(f"{url}/desk"))["has_follow_up"]

    async def overtaken_by(change, name, refusal):
        async def overtake(route):
            await change()
            await route.fallback()

        await kim.route(f"**/{name.replace(' ', '').lower()}", overtake, times=1)
        await button(kim, name).click()
        await shows(kim, refusal)

    async def lee_comes_and_goes():
        ok(await lee.post(f"{url}/takeover", json={"force": True}))
        ok(await lee.post(f"{url}/release"))

    await overtaken_by(lambda: agent.post("One more thing"), "Resolve", "The contact has just written again")
    await shows(kim.get_by_role("region", name="Conversation"), "One more thing")
    await overtaken_by(lee_comes_and_goes, "Hand back", "The session has changed hands")
    await shows(kim, "Waiting for a person.")

    await field(kim, "Message").fill("Half an answer")
    ok(await lee.post(f"{url}/takeover"))
    await shows(kim, "Lee is answering.")
    await expect(field(kim, "Message")).to_be_visible()
    await inspect(kim, "desk-colleague")


async def test_answers_and_notes_are_neither_lost_nor_doubled_and_go_with_an_erased_contact(site, browser):
    agent = await site.agent()
    await agent.ask("Where is my bike?", user="mia")
    session = await latest_session(site)
    page = await signed_in(browser, site, "staff", f"/desk/{session}", "kim")
    await field(page, "Message").fill("On its way")
    await field(page, "Note").fill("Rang the carrier")
    await link(page, "Contacts").click()
    await shows(page, "No contacts yet")
    await page.go_back()
    await page.reload()
    await expect(field(page, "Message")).to_have_value("On its way")
    await expect(field(page, "Note")).to_have_value("Rang the carrier")

    await loses_the_answer_once(page, "**/notes")
    await button(page, "Add note").click()
    await shows(page, "The server cannot be reached")
    await button(page, "Add note").click()
    await expect(field(page, "Note")).to_have_value("")
    await expect(page.locator(":user-invalid")).to_have_count(0)

    lost = await loses_the_answer_once(page, "**/messages")
    await field(page, "Message").press("Enter")
    await lost.wait()
    await say(page, "It comes on Monday.")
    await expect(page.locator(".chat-staff .chat-author", has_text="Kim")).to_have_count(2)
    await expect(field(page, "Message")).to_have_value("")
    said = [each["text"] for each in await site.messages(session) if each["role"] == "staff"]
    assert said == ["On its way", "It comes on Monday."]
    assert len(ok(await site.admin.get(f"/api/sessions/{session}/desk"))["notes"]) == 1

    async def has_arrived():
        return (await site.messages(session))[-1]["text"] == "Goodbye."

    released = await held_back(page, "**/messages")
    for text in ("Before noon.", "Goodbye."):
        await say(page, text)
    for action in ("Resolve", "Hand back", "Release"):  # A late answer would claim the session again.
        await expect(button(page, action)).to_be_disabled()
    await link(page, "Contacts").click()
    await shows(page, "No contacts yet")
    released.set()
    await until(has_arrived)
    await page.go_back()
    await expect(page.locator(".chat-staff .chat-author", has_text="Kim")).to_have_count(4)
    await expect(button(page, "Resolve")).to_be_enabled()

    await field(page, "Note").fill("Mia lives in Kiel")
    tab = await page.context.new_page()
    await tab.goto(f"{site.url}/#/sessions/{session}")
    await link(tab, "Open the contact").click()
    await expect(tab.get_by_role("heading", name="mia")).to_be_visible()
    ok(await site.admin.delete(f"/api/contacts/{session}"))
    await tab.evaluate("dispatchEvent(new Event('focus'))")
    for each, gone in ((page, "This session is gone"), (tab, "There is no such contact")):
        await shows(each, gone)
        await expect(each.get_by_text("mia")).to_have_count(0)
    await expect(page.get_by_text("Where is my bike?")).to_have_count(0)
    await page.wait_for_function("() => !JSON.stringify({ ...sessionStorage }).includes('Kiel')")


async def test_the_count_has_follow_ups_and_own_sessions_but_no_thanks(site, browser):
    agent, channel = await site.agent(handoff={"hours": {}}), await widget(site)
    for letter in "ab":
        await visitor_asks(Visitor(site, channel, letter * 48), call("hand_off", note=""))
    await agent.ask("Hello", user="mia")
    page = await signed_in(browser, site, "staff", f"/desk/{await latest_session(site)}", "kim")
    await expect(link(page, "Desk 2 waiting")).to_be_visible()
    names = page.get_by_role("region", name="Follow-ups").locator("strong")
    await expect(names).to_contain_text(["Visitor", "Visitor"])
    assert len(set(await names.all_inner_texts())) == 2

    await say(page, "It is refunded: https://shop.example/refunds?id=7")
    await shows(page, "It is yours.")
    await agent.post("Great, thanks for the quick reply!")
    await shows(page.get_by_role("region", name="Yours"), "thanks for the quick reply")
    await expect(page.get_by_text("Needs an answer")).to_have_count(0)

    async def answer_when_the_next_is_asked(route):
        held.append((route, await route.fetch()))
        if len(held) > 2:  # The menu and the page each ask.
            earlier, response = held.pop(0)
            await earlier.fulfill(response=response)

    held = []
    await page.route("**/api/desk", answer_when_the_next_is_asked)
    await agent.post("And the lamp")
    await expect(page).to_have_title("(3) Desk · Stellwerk")
    await expect(link(page, "Desk 3 waiting")).to_be_visible()
    await page.unroute_all(behavior="ignoreErrors")
    await inspect(page, "desk-follow-ups")


async def test_a_person_is_found_where_they_wrote_and_invented_nowhere(site, browser):
    agent, channel = await site.agent(), await widget(site, identity_secret=SECRET)
    await visitor_asks(Visitor(site, channel, identity("u-1", name="Mia Berg")), "Hello")
    page = await signed_in(browser, site, at="/contacts")
    await button(page, "Find by ID").click()
    await field(page, "Channel").select_option("@api")
    await field(page, "User ID").fill("u-1")
    await button(page, "Open").click()
    await shows(dialog(page), f"It is known on {channel['name']}")
    assert ok(await site.admin.get("/api/contacts"))["contacts"] == []

    await agent.ask("Hello", user="u-1")
    await field(page, "Channel").select_option(channel["name"])
    await button(page, "Open").click()
    await shows(page, "has the same ID, but is another contact")
    await inspect(page, "contact-namesake")
    await agent.ask("Hi", "other", user="noah")
    linked = {"contact": await latest_session(site)}
    await button(page, "Erase Mia Berg").click()
    released = await held_back(page, "**/api/contacts/*", "GET")  # So that no refresh tells of the link first.
    await button(dialog(page), "Erase").click()
    ok(await site.admin.post(f"/api/contacts/{page.url.rpartition('/')[2]}/link", json=linked))
    released.set()
    await shows(dialog(page), "nothing was erased")
    await shows(dialog(page), "API: noah")
    await button(dialog(page), "Erase").click()
    await shows(page, "erased from 2 sessions")
    await field(page, "Search").fill("u-1")
    await link(page, "u-1").click()
    await link(page, "shop · API").click()
    await shows(page, "You said: Hello")

    tab = await page.context.new_page()
    await tab.goto(page.url.replace("/desk/", "/sessions/"))
    await slow_double_click(tab, "Archive", then="Archived. Reading it changes nothing.")
    await shows(page, "This session has been archived")
    await expect(dialog(tab)).to_have_count(0)  # Delete has come to stand where Archive was.
