"""Short runs of `make chaos`, and that its checker sees what it is meant to see."""

import asyncio

import pytest

from engine.sessions import leases
from engine.turns import recovery
from tests.chaos import refunds
from tests.chaos.checker import Verdict, check
from tests.chaos.run import ON_REPLICAS, Plan, Run
from tests.chaos.server import without_fencing
from tests.postgres import Postgres
from tests.redis_server import Redis

pytestmark = pytest.mark.timeout(600)  # A run has its own limits, and names what it missed.


def kinds(verdict):
    return {line.partition(":")[0] for line in verdict.wrong}


async def test_replicas_keep_every_promise_through_each_kind_of_fault(tmp_path):
    plan = Plan(320, ["pause", *(kind for kind in ON_REPLICAS if kind != "pause")], seconds=8, per_chat=10)
    with Postgres() as postgres, Redis() as redis:
        verdict = await Run(plan, tmp_path, postgres, redis).judge()
    assert (verdict.wrong, verdict.counts["tracebacks"], verdict.counts["acknowledged"]) == ([], 0, 320)
    assert verdict.counts["tool runs"]


async def test_one_process_on_sqlite_keeps_every_promise(tmp_path):
    plan = Plan(160, ["model", "platform", "kill"], seconds=3, replicas=1, per_chat=10, tools=False)
    verdict = await Run(plan, tmp_path).judge()
    assert (verdict.wrong, verdict.counts["tracebacks"], verdict.counts["acknowledged"]) == ([], 0, 160)


async def test_a_rolling_restart_interrupts_no_one(tmp_path, postgres, redis):
    plan = Plan(320, ["restart"] * 2, seconds=6, replicas=2, per_chat=10, tools=False)
    verdict = await Run(plan, tmp_path, postgres, redis).judge()
    harm = {label: verdict.counts[label] for label in ("failed with a notice", "streams cut off", "flagged resends")}
    assert (verdict.wrong, verdict.counts["tracebacks"], harm) == ([], 0, dict.fromkeys(harm, 0))


async def test_the_check_fails_without_dedupe(tmp_path):
    plan = Plan(160, [], seconds=1, replicas=1, per_chat=10, tools=False, without="dedupe")
    assert "answered twice" in kinds(await Run(plan, tmp_path).judge())


@pytest.mark.both_stores
@pytest.mark.parametrize("fencing", [True, False])
async def test_the_check_fails_without_fencing(site, model, telegram, monkeypatch, fencing):
    """A holder that was paused wakes up while another answers the next message. A run meets that only by chance."""
    if not fencing:
        without_fencing(monkeypatch.setattr)
    await site.publish(greeting=False)
    await telegram.connect(site)
    engine = site.app.engine
    model.hold()
    await telegram.say(1, "m1n0")
    stale = await model.next()
    [(lease, (_, paused))] = engine.runner.held.items()
    await engine.store.write(leases.expire, [lease])
    await engine.transact(recovery.reclaim, lease)
    await (await model.next()).reply("Got m1n0")
    await telegram.say(1, "m1n1")
    awaited = await model.next()
    await stale.reply("Got m1n0")
    await paused
    await awaited.reply("Got m1n1")
    await asyncio.gather(*(task for _, task in engine.runner.held.values()))
    await telegram.say(1, "m1n2")
    await (await model.next()).reply("Got m1n2")
    await telegram.server.until(lambda: "Got m1n2" in telegram.texts(1))
    verdict = check([(["m1n0", "m1n1", "m1n2"], telegram.texts(1))], [], set(), set())
    assert kinds(verdict) == (set() if fencing else {"answered twice", "lost"})


@pytest.mark.parametrize(
    ("texts", "tool_runs", "found"),
    [
        (["m1n0", "a notice", "m1n1 m1n2"], [1, 2], set()),
        (["m1n0", "m1n1 m1n2", "m1n1 m1n2"], [], set()),
        (["m1n0", *["m1n1 m1n2"] * 3], [], {"answered twice"}),
        (["m1n0", "m1n0", "m1n1 m1n2"], [], {"answered twice"}),
        (["m1n0", "m1n0 m1n1 m1n2"], [], {"answered twice"}),
        (["m1n0", "m1n2"], [], {"lost"}),
        (["m1n0"], [], {"still unanswered"}),
        (["m1n1 m1n2", "m1n0"], [], {"out of order"}),
        (["m1n0 m1n1 m1n2"], [1, 1], {"tool repeated"}),
    ],
)
def test_the_checker_names_each_broken_promise(texts, tool_runs, found):
    assert kinds(check([(["m1n0", "m1n1", "m1n2"], texts)], tool_runs, {"m1n1 m1n2"}, set())) == found


@pytest.mark.parametrize(("notices", "found"), [(["Sorry."], {"failed"}), ([], {"failed", "lost"})])
def test_one_failed_turn_fails_the_check(notices, found):
    words = [f"m1n{place}" for place in range(100)]
    assert kinds(check([(words, [*notices, *words[1:]])], [], set(), {words[0]})) == found


@pytest.mark.parametrize(
    ("amounts", "status", "found"),
    [
        ([60, 189], "done", set()),
        ([], "unknown", set()),
        ([], "done", {"wrong status"}),
        ([60], "declined", {"wrong status"}),
        ([60, 5], "done", {"action not confirmed"}),
        ([60, 89], "done", {"action not approved"}),
        ([60, 189, 189], "done", {"action repeated", "limit passed"}),
    ],
)
def test_the_checker_names_each_broken_rule(amounts, status, found):
    first, *calls = ({"customer": "ada", "order": "1", "amount": amount} for amount in (60, *amounts))
    confirmed, verdict = {("ada", "1", amount) for amount in (60, 89, 189)}, Verdict()
    refunds.check(verdict, calls, [{"arguments": first, "status": status}], confirmed, {("ada", "1", 189)})
    assert kinds(verdict) == found
