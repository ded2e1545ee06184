"""The team's side of actions: deciding on them, and setting their rules."""

from playwright.async_api import expect

from tests.accounts import member
from tests.actions import BY_USER, calling, draft, listed, reach
from tests.router.web.console.pages import button, dialog, field, link, say, shows, signed_in, unfold
from tests.router.web.console.test_every_page import inspect
from tests.router.web.console.test_tools_and_skills import card as section
from tests.site import ok, refused
from tests.verification import Gate, proof


def card(page, text):
    return page.get_by_role("region", name="Action refund").filter(has_text=text)


async def test_the_staff_approve_decline_and_check_actions_beside_a_quicker_colleague(site, till, browser):
    agent = await site.agent(**draft(confirm="Refund {amount} EUR?", approve=True), pins=BY_USER)
    page, lee = await signed_in(browser, site, "owner", "/desk", "kim"), await member(site, "staff", "lee")
    await shows(page, "Nobody is waiting.")
    for asked, (amount, order) in enumerate([(189, "A-\u202e17"), (2**63 + 1, "B"), (30, "C"), (40, "D")], 1):
        await agent.ask(calling(amount=amount, order=order), user="ada")
        await agent.ask("", choice=(await agent.history())[-1]["choices"][0]["id"])
        waiting = await reach(site, *["approving"] * asked)
    await expect(page).to_have_title("(1) Desk · Stellwerk")
    await page.get_by_role("region", name="Actions").get_by_role("link").first.click()
    first, second, third, fourth = (card(page, f"amount: {amount}") for amount in (189, 2**63 + 1, 30, 40))
    for text in ('customer: "ada" Pinned', r'order: "A-\u{202e}17"', "Refund 189 EUR?", "Every call of this tool"):
        await expect(first).to_contain_text(text)
    await inspect(page, "desk-actions")

    await button(first, "Approve").dblclick()
    await shows(first, "Kim has approved it. Status: done.")
    await unfold(page, "done · approved by Kim")
    await shows(page.get_by_role("list", name="Tool calls"), '"receipt"')

    async def lee_is_quicker(route):
        ok(await lee.post(f"/api/actions/{waiting[1]['id']}/decline", json={}))
        await route.fallback()

    await page.route("**/approve", lee_is_quicker, times=1)
    await button(second, "Approve").click()
    await shows(page, "it is declined. Lee has decided on it.")
    await shows(second, "Lee has declined it.")

    await button(third, "Decline").click()
    await field(page, "Reason").fill("It was worn")
    await button(dialog(page), "Decline").click()
    await shows(page.locator(".chat-assistant"), 'The reason: "It was worn"')

    till.status = 504
    await button(fourth, "Approve").click()
    await shows(page.get_by_role("region", name="Actions"), "Outcome unknown")
    for settled in (first, second, third):
        await button(settled, "Close").click()
    await shows(fourth, "Look it up in till.")
    await expect(fourth).to_contain_text("What happenedThe server failed (")
    await expect(fourth).not_to_contain_text("Tell the person")
    await button(fourth, "Mark as checked").click()
    await shows(page, "Nobody is waiting.")
    refused(await lee.post(f"/api/actions/{waiting[3]['id']}/check"), 409, "nothing_to_check")
    await reach(site, "done", "declined", "declined", "unknown")
    assert till.amounts == [189, 40]

    await link(page, "Audit log").click()
    await shows(page, "Decline the action refund of shop, in this session")
    url = f"/api/sessions/{waiting[0]['session_id']}/archive"
    ok(await site.admin.post(url))
    assert ok(await site.admin.get(f"{url}/turns"))["turns"][0]["calls"][0]["action"]["status"] == "done"


async def test_a_rule_is_set_tried_in_the_debug_chat_and_published(site, till, browser):
    await site.publish(http_tools={"till": ["cancel"]})
    page = await signed_in(browser, site, "editor", "/agents/shop")
    rules = section(page, "Rules on tools")
    await unfold(section(page, "HTTP tools"), "till")
    await field(page, "refund").check()
    await unfold(rules, "refund Confirmation")
    await field(page, "Question").press_sequentially("Refund {amount} EUR?")
    await field(page, "The staff must approve").select_option("Above an amount")
    await field(page, "Above").fill("99,50")
    await field(page, "Limit it for each customer").check()
    await field(page, "What counts").select_option("The sum of amount")
    await field(page, "At most").fill("500")
    await inspect(page, "rules")
    await unfold(page, "Choices and cards")
    await field(page, "Let the agent show choices and cards").check()
    await field(page, "Hosts of pictures").fill("Shop.example, *.cdn.example")
    await button(page, "Publish").click()
    await expect(page.get_by_text("have no rule, so the model alone decides: cancel (till).")).to_be_in_viewport()
    for text in (
        "The contact confirms: “Refund {amount} EUR?”",
        "The staff approve once the sum of amount is above 99.5 in 24 hours.",
        "The sum of amount is at most 500 for each customer in 30 days.",
        "shop.example, *.cdn.example",
    ):
        await shows(dialog(page), text)
    await button(page, "Publish now").click()
    await expect(dialog(page)).to_be_hidden()

    await field(page, "Verified user").fill("ada")
    await say(page, calling(amount=189))
    await button(page, "Yes").click()
    await shows(card(page, "amount: 189"), "Refund 189 EUR?")
    assert await listed(site, status="approving") and not ok(await site.admin.get("/api/desk"))["actions"]
    await button(page, "Approve").click()
    await shows(page.locator(".chat-assistant"), "has run")
    assert till.amounts == [189]

    await field(page, "The contact must confirm each call").uncheck()
    await button(page, "Publish").click()
    await shows(dialog(page), "The tool then runs without the contact's confirmation.")
    await button(dialog(page), "Cancel").click()

    await field(page, "refund").uncheck()
    await unfold(rules, "cancel No rule")
    await button(page, "Let it run freely").click()
    await button(page, "Publish").click()
    await shows(dialog(page), "It runs freely.")
    await expect(dialog(page).locator(".note, .diff-warning")).to_have_count(0)


async def test_the_staff_send_a_file_and_hand_back_with_an_instruction(site, till, browser):
    agent = await site.agent()
    await agent.ask("Hello", user="ada")
    [session] = await site.sessions()
    page, url = await signed_in(browser, site, "staff", f"/desk/{session['id']}"), f"/api/sessions/{session['id']}"
    label = {"name": "Rücksendung.txt", "mimeType": "text/plain", "buffer": b"A label"}
    await page.locator("input[type=file]").set_input_files(label)
    await button(page, "Send").click()
    await shows(page, "Team: a file")
    [sent] = (await agent.history())[-1]["attachments"]
    assert (sent["name"], (await agent.http.get(f"/v1/sessions/s/files/{sent['id']}")).text) == (
        label["name"],
        "A label",
    )
    for wrong in ({"text": " "}, {"attachments": [{"url": till.url}]}, {"attachments": [{"id": sent["id"]}]}):
        refused(await site.admin.post(f"{url}/messages", json=wrong), 422, "invalid_request")

    await button(page, "Hand back with an instruction…").click()
    await page.keyboard.type("Explain the label")
    await inspect(page, "desk-instruction")
    await button(page, "Instruct and hand back").click()
    await shows(page.locator(".chat-assistant"), "Explain the label")
    await expect(field(page, "Message")).to_be_empty()


async def test_a_new_agent_gets_its_verification_and_guards_from_forms(site, till, browser):
    await site.save()
    page = await signed_in(browser, site, "editor", "/agents")
    async with Gate() as gate:
        await gate.register(site)
        await button(page, "New agent").click()
        await expect(field(page, "Profile")).to_have_value("main")
        await field(page, "Name").fill("guests")
        await field(page, "Name").press("Enter")
        await unfold(section(page, "HTTP tools"), "gate")
        await field(page, "check").check()
        await unfold(page, "Masking and guards")
        await expect(field(page, "Remove links to unknown hosts from replies")).to_be_checked()
        await field(page, "Also mask").press_sequentially(r"iban: DE\d{20}")
        await unfold(page, "Verification in the chat")
        await unfold(section(page, "Verification in the chat"), "gate")
        await field(page, "The answer of check verifies the person").check()
        await field(page, "Argument that names the person").select_option("email")
        await field(page, "Answer's field for the user").fill("customer.id")
        await field(page, "Attempts").fill("3")
        await inspect(page, "verification")
        await button(page, "Clear its rule").click()
        await say(page, proof())
        await shows(page.locator(".chat-bubble"), "The person is verified")
    saved = ok(await site.admin.get("/api/agents/guests"))["draft"]
    assert saved["verification"]["gate"]["check"]["attempts"] == 3
    assert saved["masking"]["patterns"] == {"iban": r"DE\d{20}"}
