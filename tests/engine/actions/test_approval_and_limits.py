"""The staff's approval, thresholds and limits, and outcomes that nobody knows."""

import asyncio

import pytest
from sqlalchemy import select

from engine.actions import ledger
from engine.actions.arguments import decoy
from engine.backup.rotation import rotate
from engine.store import Vault
from engine.store.key_file import new_key
from engine.store.tables.actions import action_uses
from tests.actions import BY_USER, TOOLS, calling, draft, expire, listed, reach, statuses
from tests.site import ok, refused

ABOVE_100 = {"argument": "amount", "above": 100}
WAITS = "Our team has to approve this first."


async def decide(site, decision, **body):
    [action] = await listed(site, status="approving")
    return await site.admin.post(f"/api/actions/{action['id']}/{decision}", json=body)


@pytest.mark.both_stores
async def test_two_small_amounts_need_approval_together_and_the_contact_hears_the_outcome(site, till):
    agent = await site.agent(**draft(approve=ABOVE_100), pins=BY_USER)
    assert "has run" in await agent.ask(calling(amount=100), user="ada")
    assert WAITS in await agent.ask(calling(amount=89), "second", user="ada")
    assert WAITS in await agent.ask(calling(amount=89), "second")
    assert "has run" in await agent.ask(calling(amount=89), "third", user="bob")
    [action] = await listed(site, status="approving")
    assert action["cause"] == "amount comes to 189 within 24 hours, which is above 100."
    desk = ok(await site.admin.get("/api/desk"))
    assert ([each["id"] for each in desk["actions"]], desk["actions_total"]) == ([action["id"]], 1)
    refused(await site.admin.post(f"/api/sessions/{action['session_id']}/archive"), 409, "action_open")

    path = f"/api/actions/{action['id']}/approve"
    twice = await asyncio.gather(site.admin.post(path), site.admin.post(path))
    assert sorted(each.status_code for each in twice) == [200, 409]
    await reach(site, "done", "done", "done")
    assert till.amounts == [100, 89, 89]
    *_, before, told = await agent.history("second")
    assert (before["role"], told["role"]) == ("assistant", "assistant") and "R-3" in told["text"]
    assert "prompt" in [each["role"] for each in await site.messages(action["session_id"])]
    records = ok(await site.admin.get("/api/audit"))["records"]
    assert any(each["action"] == "approve_action" and each["details"]["tool"] == "refund" for each in records)


@pytest.mark.parametrize("amount", [None, -5, "lots", True, "1e2"])
async def test_what_is_no_amount_needs_approval_and_is_refused_under_a_limit(site, till, amount):
    agent = await site.agent(**draft(approve=ABOVE_100))
    assert WAITS in await agent.ask(calling(amount=amount), user="ada")
    await site.publish(**draft(limit={"argument": "amount", "at_most": 100, "days": 1}))
    assert "is no amount" in await agent.ask(calling(amount=amount, order="2"))
    assert not till.calls


@pytest.mark.both_stores
async def test_a_limit_counts_a_customers_sessions_even_at_once_or_deleted_but_no_failed_call(site, till):
    agent = await site.agent(**draft(confirm=True, limit={"argument": "amount", "at_most": 0.3, "days": 30}))
    assert "not verified" in await agent.ask(calling(amount=0.1), "guest")
    till.status = 422
    await agent.ask(calling(amount=0.3), user="ada")
    assert "has failed" in await agent.ask("Yes")
    till.status = 200
    for session in "abcde":
        await agent.ask(calling(amount=0.1), session, user="ada")
    told = await asyncio.gather(*(agent.ask("Yes", session) for session in "abcde"))
    assert sorted("has run" in text for text in told) == [False, False, True, True, True]
    for session in await site.sessions():
        assert (await site.admin.delete(f"/api/sessions/{session['id']}")).is_success
    assert "limit of 0.3" in await agent.ask(calling(amount=0.1), "later", user="ada")
    assert till.amounts == [0.3, 0.1, 0.1, 0.1]


@pytest.mark.both_stores
async def test_presses_lock_two_customer_keys_in_one_order_whatever_the_order_of_the_calls(site, till, monkeypatch):
    pins = {"refund": {"customer": {"verified": "user"}}, "cancel": {"order": {"verified": "attributes.number"}}}
    pins["refund"]["order"] = pins["cancel"]["customer"] = {"model": True}
    rules = {"actions": {"till": {tool: {"confirm": True} for tool in TOOLS}}}
    agent = await site.agent(**draft() | rules, pins={"till": pins}, attributes={"number": {}})
    ok(await agent.http.put("/v1/users/ada/attributes", json={"number": "1"}))
    taken, orders, take = [], [], ledger.one_at_a_time
    monkeypatch.setattr(ledger, "one_at_a_time", lambda conn, name: (taken.append(name), take(conn, name)))
    for tools in (["refund", "cancel"], ["cancel", "refund"]):
        await agent.ask("\n".join(calling(tool, amount=1) for tool in tools), user="ada")
        taken.clear()
        await agent.ask("Yes")
        orders.append(list(dict.fromkeys(taken)))
    assert orders[0] == orders[1] and (len(orders[0]), len(till.calls)) == (2, 4)


async def test_an_approval_outlasts_a_takeover_and_a_notice_then_tells_the_outcome(site, model, till):
    agent = await site.agent(**draft(confirm=True, approve=True))
    await agent.ask(calling(amount=5))
    assert WAITS in await agent.ask("Yes")
    [session] = await site.sessions()
    ok(await site.admin.post(f"/api/sessions/{session['id']}/takeover"))
    ok(await decide(site, "approve"))
    await reach(site, "done")
    notices = [each["text"] for each in await agent.history() if each["role"] == "notice"]
    assert notices == ["What you asked for has been carried out."]

    instruction = {"instruction": "Offer a voucher."}
    ok(await site.admin.post(f"/api/sessions/{session['id']}/handback", json=instruction))
    await reach(site, "done")
    told = (await agent.history())[-1]["text"]
    assert "R-1" in told and "Offer a voucher." in told
    refused(await site.admin.post(f"/api/sessions/{session['id']}/handback", json=instruction), 409, "not_with_staff")


async def test_a_decline_and_an_expiry_are_told_even_if_the_model_fails(site, model, till):
    agent = await site.agent(**draft(approve=True))
    await agent.ask(calling(amount=5))
    ok(await decide(site, "decline", reason="It was worn."))
    await reach(site, "declined")
    assert "It was worn." in (await agent.history())[-1]["text"]

    await agent.ask(calling(amount=6))
    model.script = lambda exchange: exchange.fail(401)
    await expire(site)
    await site.app.engine.actions.sweep()
    await reach(site, "declined", "expired")
    assert (await agent.history())[-1]["text"] == "What you asked for has not been carried out."
    assert not till.calls


async def test_an_unknown_outcome_counts_and_blocks_the_tool_until_the_contact_writes(site, model, till):
    agent = await site.agent(**draft(confirm=True, limit={"at_most": 2, "days": 1}))
    await agent.ask("\n".join(calling(amount=each) for each in (1, 2)), user="ada")
    till.free.clear()
    receipt = await agent.send("Yes")
    await till.until(lambda: till.calls)
    await site.restart()
    till.free.set()
    await site.app.engine.actions.sweep()
    await agent.final(receipt)
    assert await statuses(site) == ["unknown", "failed"]
    assert "unknown outcome" in (await agent.history())[-1]["text"]

    await agent.ask(calling(amount=3))
    assert "has run" in await agent.ask("Yes")
    assert "limit of 2" in await agent.ask(calling(amount=4))
    assert till.amounts == [1, 3]


async def test_no_second_argument_stands_in_for_the_amount(site, till):
    payment = {"place": "field", "accepts": {"type": "object", "properties": {"amount": {"type": "number"}}}}
    tools = {"refund": TOOLS["refund"] | {"arguments": {"payment": payment}}}
    ok(await site.admin.put("/api/http-apis/till", json={"url": till.url, "tools": tools}))
    rule = {"confirm": "Refund {payment.amount}?", "limit": {"argument": "payment.amount", "at_most": 9, "days": 1}}
    agent = await site.agent(**draft(**rule) | {"http_tools": {"till": ["refund"]}})
    assert "is no amount" in await agent.ask(calling(payment={"amount": 1, "Amount": 500}), user="ada")
    assert "amount x: 500" in await agent.ask(calling(payment={"amount": 1, "amount.x": 500}))
    assert decoy({"payment": {}, "payment.amount": 1}, ["payment"]) == "payment.amount"
    assert decoy({"payment": {"amount": 1}}, ["payment.amount"]) == "payment"


@pytest.mark.both_stores
async def test_a_limit_that_is_published_later_counts_what_has_run_before(site, till):
    agent = await site.agent(**draft(confirm=True), pins=BY_USER)
    for text in (calling(amount=90), "Yes", calling(amount=20)):
        await agent.ask(text, user="ada")
    await site.publish(**draft(confirm=True, limit={"argument": "amount", "at_most": 100, "days": 30}), pins=BY_USER)
    assert "with 90 used so far" in await agent.ask("Yes")
    assert (await statuses(site), till.amounts) == (["done", "failed"], [90])


@pytest.mark.sqlite_only
async def test_the_ledger_knows_a_customer_only_with_a_secret_that_outlasts_a_rotation(site, till):
    agent = await site.agent(**draft(limit={"at_most": 1, "days": 1}))
    assert "has run" in await agent.ask(calling(amount=1), user="ada")
    stored = await site.app.engine.store.read(lambda conn: conn.scalar(select(action_uses.c.customer)))
    other = Vault(new_key())
    other.lasting_secret = "of another installation"
    keys = [ledger.customer_key(vault, {"user": "ada"}) for vault in (site.app.engine.vault, other)]
    assert keys[0] == stored != keys[1]

    await site.stop()
    await rotate(site.settings["data_dir"], None, None, None)
    await site.start()
    assert "limit of 1" in await agent.ask(calling(amount=2), "later", user="ada")
