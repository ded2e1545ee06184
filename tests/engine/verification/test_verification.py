"""A guest proves who they are in the chat."""

import asyncio
import io
import json
import zipfile

import pytest
from aiohttp import web
from mcp import types

from engine.abilities.verifiers import ALONE, CONTRADICTED, LAPSED, VERIFIED
from engine.agents import Definition, Verifier
from engine.errors import Invalid
from engine.messages import Inbound, Origin
from engine.tools import Result
from engine.tools.mcp.results import to_result
from engine.verification import answers
from tests.actions import calling, listed, obey, reach
from tests.site import ok, refused
from tests.standins import tools
from tests.verification import VERIFIER, draft, lapse, proof

NO_TOOL = "There is no such tool."
TOO_MANY = "too many attempts"


@pytest.mark.both_stores
async def test_a_right_code_brings_the_pinned_tools_in_that_turn_and_session_for_a_time(site, model, till, gate):
    async def refunding_at_once(exchange):
        is_next = not exchange.new_input and exchange.texts("tool")[-1].startswith(VERIFIED)
        await (exchange.reply_with_call("refund", {"amount": 1, "customer": "2"}) if is_next else obey(exchange))

    model.script = refunding_at_once
    agent = await site.agent(**draft())
    assert "not verified" in await agent.ask(proof(code="000000"), user="guest")
    assert NO_TOOL in await agent.ask(calling(amount=1))
    assert "R-1" in await agent.ask(proof())
    assert till.calls == [{"amount": 1, "customer": "1"}]
    assert NO_TOOL in await agent.ask(calling(amount=1), "another", user="guest")

    [session] = [each for each in await site.sessions() if each["verification"]]
    shown = session["verification"]
    assert shown["values"] == {"attributes.number": "1"} and round(shown["until"] - shown["verified_at"]) == 3600
    exported = await site.admin.post(f"/api/contacts/{session['id']}/export")
    with zipfile.ZipFile(io.BytesIO(exported.content)) as export:
        assert json.loads(export.read(f"sessions/{session['id']}.json"))["verification"] == shown
    assert (await site.admin.post(f"/api/sessions/{session['id']}/archive")).is_success
    assert ok(await site.admin.post(f"/api/sessions/{session['id']}/restore"))["verification"] == shown

    await lapse(site)
    assert NO_TOOL in await agent.ask(calling(amount=1))
    assert LAPSED in model.exchanges[-1].told and "Attribute number" not in model.exchanges[-1].told


@pytest.mark.both_stores
async def test_attempts_are_counted_before_the_call_by_claim_by_contact_and_in_all(site, gate):
    agent = await site.agent(**draft(attempts=2, attempts_in_all=5))
    for session in "abc":
        assert VERIFIED in await agent.ask(proof(), session)
    gate.calls.clear()
    spellings = ("ada", "ADA", " a.da", "ada+1")
    told = await asyncio.gather(*(agent.ask(proof(who, "1"), f"s{n}") for n, who in enumerate(spellings)))
    assert sum(TOO_MANY in each for each in told) == 2 == len(gate.calls)
    assert TOO_MANY in await agent.ask(proof(), "new")
    assert "must be a text" in await agent.ask(calling("check", email=["ada@example.com"], code="1"), "new")

    assert [TOO_MANY in await agent.ask(proof(who, "1"), who, user="eve") for who in "xyz"] == [False, False, True]
    assert [TOO_MANY in await agent.ask(proof(who, "1"), who) for who in "uv"] == [False, True]
    assert len(gate.calls) == 5


@pytest.mark.parametrize(
    ("success", "answer", "arguments", "is_proof"),
    [
        ({"ok": True}, {"ok": True, "id": 7}, {}, True),
        ({"ok": True}, {"ok": True, "id": "ada"}, {}, True),
        ({}, {"id": 7}, {}, True),
        ({"ok": True}, {"ok": 1, "id": 7}, {}, False),
        ({"ok": True}, {"ok": True, "id": " "}, {}, False),
        ({"ok": True}, {"ok": True, "id": [7]}, {}, False),
        ({"ok": True}, [{"ok": True, "id": 7}], {}, False),
        ({"ok": True}, {"ok": True, "id": 7}, {"ok": True}, False),
        ({"ok": True}, {"ok": True, "id": 7}, {"more": [{"customer": "007"}]}, False),
        ({}, {"ok": False, "id": 7}, {}, False),
        ({}, {"id": "ADA"}, {}, False),
    ],
)
def test_neither_a_failure_nor_an_echo_is_proof(success, answer, arguments, is_proof):
    verifier = Verifier(claim="email", success=success, sets={"attributes.number": "id"})
    over_mcp = types.CallToolResult(content=[types.TextContent(type="text", text="Done")], structured_content=answer)
    for result in (Result(json.dumps(answer)), to_result(over_mcp)):
        given = verifier, answers.fields_of(result, verifier), {"email": "ada", **arguments}, {"number": Definition()}
        if is_proof:
            assert answers.proven(*given) == {"attributes.number": str(answer["id"])}
        else:
            with pytest.raises(Invalid):
                answers.proven(*given)


async def test_stored_values_count_beside_a_verification_only_if_they_are_that_persons(site, model, till, gate):
    settings = draft()
    settings["pins"]["till"]["cancel"] = {"order": {"verified": "user"}}
    settings["pins"]["till"]["refund"]["order"] = {"model": True}
    agent = await site.agent(**settings)
    ok(await agent.http.put("/v1/users/ada/attributes", json={"number": "1", "plan": "gold"}))
    assert CONTRADICTED in await agent.ask(proof("bob"), user="ada")
    assert ALONE not in await agent.ask(proof())
    assert {"refund", "cancel"} <= {*model.exchanges[-1].tools} and "gold" in model.exchanges[-1].told

    ok(await agent.http.put("/v1/users/eve/attributes", json={"plan": "gold"}))
    assert ALONE in await agent.ask(proof("bob"), "eve", user="eve")
    assert "cancel" not in model.exchanges[-1].tools and "gold" not in model.exchanges[-1].told
    await agent.ask(calling(amount=1), "eve")
    ok(await agent.http.put("/v1/users/eve/attributes", json={"number": "5"}))
    await agent.ask(calling(amount=1), "eve")
    assert [call["customer"] for call in till.calls] == ["2", "5"]


async def test_a_lapse_cancels_nothing_confirmed_but_another_person_does(site, till, gate):
    agent = await site.agent(**draft({"confirm": True, "approve": True}))
    for said in (proof(), calling(amount=1), "Yes"):
        await agent.ask(said)
    [action] = await listed(site)
    await lapse(site, at=action["confirmed_at"] + 1e-6)
    ok(await site.admin.post(f"/api/actions/{action['id']}/approve"))
    await reach(site, "done")

    for said in (proof(), calling(amount=2), "Yes", proof()):
        await agent.ask(said)
    await reach(site, "done", "approving")
    assert "is cancelled" in await agent.ask(proof("bob"))

    await site.publish(**draft({"confirm": True}))
    await agent.ask(calling(amount=3))
    await lapse(site)
    await agent.ask("Yes")
    await reach(site, "done", "cancelled", "cancelled")
    assert till.calls == [{"amount": 1, "customer": "1"}]


@pytest.mark.parametrize("rule", ["confirm", "approve"])
async def test_a_call_that_its_own_step_cancels_gets_no_question_and_no_notice(site, gate, rule):
    agent = await site.agent(**draft({rule: True}))
    await agent.ask(proof())
    reply = ok(await agent.post(f"{calling(amount=1)}\n{proof('bob')}"))["reply"]
    assert "is cancelled" in reply["text"] and "approve" not in reply["text"] and not reply["choices"]
    await reach(site, "cancelled")


@pytest.mark.parametrize("pin", ["attributes.number", "user"])
async def test_a_limit_counts_the_verified_person_as_whichever_contact_they_come(site, till, gate, pin):
    settings = draft({"limit": {"at_most": 1, "days": 1}}, pin)
    agent = await site.agent(**settings | ({} if pin == "user" else {"pins": {}}))
    await agent.ask(proof(), "guest")
    assert "has run" in await agent.ask(calling(amount=1), "guest")
    if pin != "user":
        ok(await agent.http.put("/v1/users/1/attributes", json={"number": "1"}))
    assert "limit of 1" in await agent.ask(calling(amount=1), user="1")


async def test_a_tool_of_an_mcp_server_verifies_too(site, till):
    class Records(tools.Till):
        async def _run(self, request):
            return web.json_response({"ok": (await request.json())["order"] == 7, "customer": {"id": "c-1"}})

    settings = draft(pin="user") | {"http_tools": {"till": ["refund"]}, "tools": {"records": ["look"]}}
    settings["verification"] = {"records": {"look": VERIFIER | {"claim": "order", "sets": {"user": "customer.id"}}}}
    async with Records() as records:
        with tools.ToolServer() as server:
            await server.register(site, records, "records")
            agent = await site.agent(**settings)
            assert "not verified" in await agent.ask(calling("look", order=8))
            assert VERIFIED in await agent.ask(calling("look", order=7))
            await agent.ask(calling(amount=1))
    assert till.calls == [{"amount": 1, "customer": "c-1"}]


async def test_a_group_and_a_one_off_request_cannot_verify(site, model, gate):
    agent = await site.agent(**draft())
    body = {"model": "shop", "messages": [{"role": "user", "content": proof()}]}
    assert NO_TOOL in ok(await agent.http.post("/v1/chat/completions", json=body))["choices"][0]["message"]["content"]
    awaited = await site.app.engine.receive(Origin("shop", "chat"), Inbound("room", proof(), is_group=True))
    await site.app.engine.runner.finished(awaited.session.id, awaited.session.fence)
    assert [list(each.tools) for each in model.exchanges] == [[]] * 4 and not gate.calls


async def test_a_publish_names_what_is_wrong(site, gate):
    wrong = VERIFIER | {"claim": "mail", "success": {"more": True}, "sets": {"attributes.nr": "id", "user": "id"}}
    changes = {
        "verification": {"gate": {"check": wrong, "other": VERIFIER}},
        "actions": {"gate": {"check": {"confirm": True}}},
        "pins": {"gate": {"check": {"email": {"verified": "user"}}}},
    }
    await site.save(**draft() | changes)
    message = refused(await site.admin.post("/api/agents/shop/publish", json={}), 422, "invalid_draft")
    for part in ("'mail'", "'more' is also", "attribute named 'nr'", "'other' is not", "its rule", "no guest"):
        assert part in message
