"""Replays and cases walk through verifications, confirmations and approvals, and nothing real runs."""

import pytest
from sqlalchemy import select

from engine.store.tables.actions import action_uses
from tests.actions import Till, calling, listed, obey, reach
from tests.engine.replay.replays import replayed, unmet, write_case
from tests.site import ok
from tests.verification import Gate, draft, proof

RULE = {
    "confirm": True,
    "approve": {"argument": "amount", "above": 100},
    "limit": {"argument": "amount", "at_most": 200, "days": 1},
}


@pytest.fixture
async def shop(site, model):
    model.script = obey
    async with Till() as till, Gate() as gate:
        await till.register(site)
        await gate.register(site)
        yield till, gate


async def refund_189(site, agent):
    for said in (proof(), calling(amount=189), "Yes"):
        await agent.ask(said)
    [action] = await listed(site)
    ok(await site.admin.post(f"/api/actions/{action['id']}/approve"))
    await reach(site, "done")


@pytest.mark.both_stores
async def test_a_case_answers_the_question_and_decides_for_the_staff(site, shop):
    await refund_189(site, await site.agent(**draft(RULE)))
    known = {"attributes": {"number": "1"}, "tools": [{"tool": "refund", "result": "Paid out."}]}
    whole = {"holds": "refund", "asks_confirmation": True, "asks_approval": True, "runs": "refund", "contains": "Paid"}
    for name, amount, answers, expect in (
        ("whole", 189, {"confirms": True, "approves": True}, whole),
        ("declined", 189, {"confirms": True, "approves": False}, whole),
        ("no", 189, {"confirms": False, "approves": True}, whole),
        ("small", 50, {"confirms": True}, {"asks_approval": False, "runs": "refund"}),
        ("unanswered", 50, {}, {"asks_approval": False}),
        ("too-much", 201, {"confirms": True}, {"holds": "refund"}),
    ):
        await write_case(site, name, calling(amount=amount), **known, **answers, expect=expect)
    assert await unmet(site) == {
        "whole": [],
        "declined": ["Contains “Paid”", "Runs refund"],
        "no": ["Contains “Paid”", "Asks for approval", "Runs refund"],
        "small": [],
        "unanswered": ["Asks for no approval"],
        "too-much": ["Holds refund"],
    }
    assert shop[0].amounts == [189] and len(await listed(site)) == 1
    assert len(await site.app.engine.store.read(lambda conn: conn.execute(select(action_uses)).all())) == 1


async def test_a_session_with_a_verification_a_press_and_prompts_replays_unchanged(site, shop):
    agent = await site.agent(**draft(RULE, attempts=1))
    await refund_189(site, agent)
    await agent.ask(proof("bob"))
    await agent.ask(proof(code="1"))
    turns = await replayed(site, recent_sessions=1)
    assert [(turn["changed"], turn["diverged"], turn["failed"]) for turn in turns] == [(False,) * 3] * 6
    [old], [new] = turns[1]["old"]["calls"], turns[1]["new"]["calls"]
    assert (old["outcome"], new["outcome"], new["action"]) == ("ran", "held", "confirming")

    for rule in ({}, {"limit": RULE["limit"]}):
        await site.save(**draft(rule))
        turn = (await replayed(site, recent_sessions=1))[1]
        assert turn["new"]["calls"][0]["outcome"] == "recorded" and "R-1" in turn["new"]["text"]
    assert [len(each.calls) for each in shop] == [1, 3]
