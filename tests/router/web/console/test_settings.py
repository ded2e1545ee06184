"""The settings pages with a reload, Back, a slip of the hand and a second person."""

import asyncio
import json
import re

from playwright.async_api import expect

from router.accounts import audit
from router.accounts.members import OWNER
from tests.accounts import PASSWORD, member, with_token
from tests.router.web.console.pages import (
    button,
    comes_back_to,
    copyable,
    dialog,
    field,
    held_back,
    link,
    shows,
    signed_in,
)
from tests.site import ok
from tests.standins.base import WAIT_SECONDS
from tests.standins.shop_api import ShopApi


async def asked(page, action, agree=False):
    """Answers the browser's own question, which `action` must raise. Gives its kind."""
    async with page.expect_event("dialog") as question:
        page.once("dialog", lambda it: it.accept() if agree else it.dismiss())
        await action()
    return (await question.value).type


async def test_the_first_run_path_goes_on_after_a_reload_at_each_step(site, browser):
    page = await signed_in(browser, site, at="/start")
    await page.get_by_role("radio", name="Rehearsal").check()
    await button(page, "Continue").click()
    await field(page, "Persona").fill("Sell bicycles.")
    await page.reload()
    await expect(field(page, "Persona")).to_have_value("Sell bicycles.")
    await button(page, "Continue").click()
    await shows(page, "Try it, then publish")
    await page.reload()
    await expect(field(page, "Persona")).to_have_value("Sell bicycles.")
    await button(page, "Publish and get a link").click()
    shared = await copyable(page, "Sharing link")
    await page.reload()
    assert await copyable(page, "Sharing link") == shared
    assert [agent["name"] for agent in ok(await site.admin.get("/api/agents"))["agents"]] == ["assistant"]

    await page.go_back()
    await page.get_by_role("radio", name="Rehearsal").check()
    await button(page, "Continue").click()
    await expect(field(page, "Name")).to_have_value("assistant-2")


async def test_a_dialog_with_edits_asks_before_it_goes_whichever_way(site, browser):
    page = await signed_in(browser, site, "editor", "/profiles")
    await link(page, "Skills").click()
    await button(page, "New skill").click()
    await expect(dialog(page)).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(dialog(page)).to_be_hidden()

    await button(page, "New skill").click()
    await field(page, "Instructions").fill("An hour of work.")
    await page.mouse.click(2, 2)
    for _ in range(3):  # The browser lets a page refuse only the first.
        await asked(page, lambda: page.keyboard.press("Escape"))
        await expect(dialog(page)).to_be_visible()
    await asked(page, button(dialog(page), "Close").click)
    await asked(page, lambda: page.evaluate("history.back()"))
    await expect(page).to_have_url(re.compile("#/skills$"))
    assert await asked(page, lambda: page.evaluate("location.reload()")) == "beforeunload"
    await expect(field(page, "Instructions")).to_have_value("An hour of work.")
    await asked(page, lambda: page.keyboard.press("Escape"), agree=True)
    await expect(dialog(page)).to_be_hidden()

    await link(page, "Agents").click()
    await button(page, "New agent").click()
    await field(page, "Name").fill("shop")
    await button(page, "Create").click()
    await field(page, "Persona").fill("Not saved yet.")
    await link(page.get_by_role("navigation", name="Agent"), "Channels").click()
    await page.get_by_role("button", name="Sharing page").click()
    ok(await site.admin.put("/api/channels/shop-share", json={"kind": "share", "agent": "shop"}))
    await field(page, "Name").fill("shop-share")
    await button(dialog(page), "Save").click()
    await shows(page, "Sharing link")  # The refusal has made the console read everything anew.
    await asked(page, lambda: page.evaluate("history.back()"), agree=True)
    await expect(field(page, "Persona")).to_have_value("Not saved yet.")


async def test_a_note_gets_its_whole_time_though_the_last_one_is_just_ending(site, browser):
    await site.save()
    page = await signed_in(browser, site, "editor", "/agents/shop")
    await expect(field(page, "Persona")).to_be_visible()
    await page.clock.install(time=0)
    await page.clock.pause_at(3600)
    for persona in ("One.", "Two."):
        await field(page, "Persona").fill(persona)
        await button(page, "Save").click()
        await expect(button(page, "Save")).to_be_disabled()
        await page.clock.run_for(3499)
        await shows(page, "Draft saved.")
    await page.clock.run_for(1)
    await expect(page.locator(".toast")).to_have_count(0)


async def test_a_refusal_that_comes_after_the_new_sign_in_asks_for_no_other(site, browser):
    async def hold_the_answer(route):
        refusal.set_result((route, await route.fetch()))

    await site.publish()
    page, refusal = await signed_in(browser, site, "editor", "/agents/shop/versions"), asyncio.Future()
    await page.route("**/changes", hold_the_answer, times=1)
    changes = button(page, "Changes in version 1")
    await expect(changes).to_be_visible()
    await page.context.clear_cookies()
    await changes.dispatch_event("click")  # A refresh may have brought the dialog up already.
    route, answer = await asyncio.wait_for(refusal, WAIT_SECONDS)
    assert answer.status == 401
    await comes_back_to(page)
    await field(page, "Password").fill(PASSWORD)
    await button(page, "Sign in").click()
    await expect(dialog(page)).to_be_hidden()
    await route.fulfill(response=answer)
    await expect(dialog(page).locator("h2")).to_have_text(["Changes in version 1"])


async def test_a_list_steps_back_from_a_page_that_was_emptied(site, browser):
    for n in range(21):
        ok(await site.admin.put(f"/api/knowledge/faq/documents/{n:02}.txt", content=f"Text {n}."))
    page = await signed_in(browser, site, at="/knowledge/faq")
    rows = page.get_by_role("button", name=re.compile(r"^Delete \d+\.txt"))
    await button(page, "Next").click()
    await expect(rows).to_have_count(1)
    await rows.click()
    await button(dialog(page), "Delete").click()
    await expect(rows).to_have_count(20)
    await expect(button(page, "Previous")).to_be_hidden()

    ok(await site.admin.delete("/api/knowledge/faq"))
    await comes_back_to(page)
    await shows(page, "There is no knowledge base named")
    await expect(page.get_by_role("main").get_by_role("button")).to_have_text(["Try again"])


async def test_a_colleagues_changes_and_a_new_role_show_without_a_reload(site, model, browser):
    await site.profile()
    page = await signed_in(browser, site, "editor", "/profiles")
    await button(page, "Delete the profile main").click()
    ok(await site.admin.delete("/api/profiles/main"))
    await page.evaluate("document.querySelector('dialog [type=submit]')?.click()")  # Unless the row has just gone.
    await shows(page, "No profiles yet")
    await site.profile()
    await comes_back_to(page)
    await expect(button(page, "Edit main")).to_be_visible()

    await site.publish()
    released = await held_back(page, "**/api/profiles/main", "DELETE")
    await button(page, "Delete the profile main").click()
    await button(dialog(page), "Delete").click()
    await expect(button(page, "Cancel")).to_be_disabled()
    await button(page, "Close").click()
    await expect(dialog(page)).to_be_hidden()
    released.set()
    await expect(page.locator(".toast.bad")).to_contain_text("shop")

    await page.goto(f"{site.url}/#/agents/shop")
    await field(page, "Persona").fill("Mine.")
    ok(await site.admin.delete("/api/agents/shop"))
    await comes_back_to(page)
    await expect(page.locator(".agent-status")).to_have_text("Someone has deleted this agent")
    await expect(field(page, "Persona")).to_have_value("Mine.")
    await button(page, "Discard unsaved edits").click()
    await expect(button(page, "Save")).to_be_disabled()

    ok(await site.admin.put("/api/accounts/editor@example.com/role", json={"role": "staff"}))
    await page.evaluate("location.hash = '/skills'")
    await shows(page, "not open to the role “staff”")
    await expect(link(page, "Agents")).to_be_hidden()
    ok(await site.admin.put("/api/accounts/editor@example.com/role", json={"role": "owner"}))
    await comes_back_to(page)
    await expect(link(page, "Team")).to_be_visible()


async def test_numbers_are_read_as_people_type_them(site, browser):
    await site.profile(input_price=1, output_price=1)
    await site.publish()
    kinds = {"amount": "number", "order": "integer"}
    arguments = {name: {"place": "field", "accepts": {"type": kind}} for name, kind in kinds.items()}
    async with ShopApi() as shop:
        await shop.register(site, tools={"refund": {"method": "POST", "path": "/refunds", "arguments": arguments}})
        page = await signed_in(browser, site, at="/http-apis")
        await button(page, "Test refund").click()
        await field(page, "order").fill("9007199254740993")
        for text, amount in {"19.90": 19.9, " 19,90": 19.9, ".5": 0.5, "+007": 7}.items():
            await field(page, "amount").fill(text)
            async with page.expect_response("**/test"):
                await button(page, "Send").click()
            await shows(page, "HTTP 200")
            assert json.loads(shop.seen.pop().body) == {"order": 9007199254740993, "amount": amount}
        await field(page, "amount").fill("1,500")
        await button(page, "Send").click()
        await shows(page, "amount: “1,500” can be read in two ways. Enter 1500 or 1.500.")
    await asked(page, lambda: page.keyboard.press("Escape"), agree=True)

    await page.goto(f"{site.url}/#/agents/shop/insight")
    await button(page, "Set a budget").click()
    budget = field(page, "Budget in USD")
    for text, fault in {"0": "0.01 or more", "1,500": "two ways", "20 USD": "without a unit"}.items():
        await budget.fill(text)
        assert fault in await budget.evaluate("input => input.validationMessage")
    await budget.clear()
    await budget.press_sequentially("19,90")
    await button(dialog(page), "Save").click()
    await shows(page, "of $19.90 spent this month")


async def test_an_answer_goes_where_customers_find_it_closes_its_equals_and_can_be_edited(site, browser):
    for base in ("faq", "next"):
        ok(await site.admin.put(f"/api/knowledge/{base}", json={}))
    agent = await site.agent(knowledge=["faq"], search_knowledge_first=False)
    await site.save(knowledge=["next", "faq"])
    for n, texts in enumerate([["do you sell tandems"], ["Do you sell tandems?", "mia@example.com"]]):
        for text in texts:
            await agent.ask(text, f"s{n}")
        ok(await site.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/takeover"))
    pages = [await signed_in(browser, site, "editor", "/unanswered", name) for name in ("ada", "bob")]
    for page, answer in zip(pages, ["Yes.", "No."], strict=True):
        await expect(page.locator(".question")).to_have_text(["Do you sell tandems?", "do you sell tandems"])
        await button(page, "Add as question and answer").first.click()
        await expect(field(page, "Knowledge base").locator("option")).to_have_text(["faq"])
        await field(page, "Answer").fill(answer)
    ada, bob = pages
    onlooker = await ada.context.new_page()
    await onlooker.goto(ada.url)
    await shows(onlooker, "tandems")
    await button(ada, "Add").click()
    await shows(ada, "Nothing is open")
    for page in (bob, onlooker):
        await comes_back_to(page)
    await shows(onlooker, "Nothing is open")
    await button(bob, "Add").click()
    await shows(bob, "has an answer to this question already")

    await ada.goto(f"{site.url}/#/knowledge/faq")
    await button(ada, "Edit the answer to “Do you sell tandems?”").click()
    await expect(field(dialog(ada), "Answer")).to_have_value("Yes.")
    await field(dialog(ada), "Question").fill("Are there tandems?")
    await field(dialog(ada), "Answer").fill("In three sizes.")
    await button(dialog(ada), "Save").click()
    await expect(dialog(ada)).to_be_hidden()
    [found] = ok(await site.admin.get("/api/knowledge/faq/search?q=tandems"))["results"]
    assert found["text"] == "Are there tandems?\n\nIn three sizes."


async def test_the_audit_log_is_searched_by_name_and_label_and_tells_what_matters(site, model, browser):
    await site.save()
    bob = await member(site, "editor", "bob")
    key = ok(await bob.post("/api/agents/shop/keys", json={"label": "Till"}))
    ok(await (await with_token(site, bob, "edit")).delete(f"/api/agents/shop/keys/{key['id']}"))
    ok(await bob.put("/api/me/profiles/job-hunt", json={"base_url": model.base_url, "model": "m"}))
    as_first_released = {"server": "shop", "tool": "look", "by": "model", "approved": False}
    await site.app.engine.store.write(audit.add, OWNER, "call_tool", "/api/chats/c", as_first_released)
    page = await signed_in(browser, site, at="/audit")
    await shows(page, "tool: look")
    await expect(page.get_by_role("main")).not_to_contain_text(re.compile("approv|job-hunt"))
    await field(page, "Search").fill("bob script revoke")
    told = f"Bob, with the token “script” · “Till” …{key['key'][-4:]}"
    await expect(page.get_by_role("listitem")).to_contain_text([told])
    await expect(page.get_by_role("listitem")).to_have_count(1)

    for n in range(60):
        await site.app.engine.store.write(audit.add, OWNER, "publish", f"/api/agents/many-{n}", {})
    await field(page, "Search").fill("agents/many")
    await expect(page.get_by_role("listitem")).to_have_count(50)
    await expect(page.get_by_role("listitem").last).to_contain_text("many-10")
    await button(page, "Show older").click()
    await expect(page.get_by_role("listitem")).to_have_count(60)
    await site.app.engine.store.write(audit.add, OWNER, "publish", "/api/agents/many-more", {})
    await page.evaluate("dispatchEvent(new Event('stellwerk:stale'))")  # As after a deletion, the older page stays.
    await expect(page.get_by_role("listitem")).to_have_count(61)
