"""Short runs of `make chaos`, and that its checker sees what it is meant to see."""

from contextlib import suppress

import pytest

from tests.chaos.checker import check
from tests.chaos.run import ON_REPLICAS, Plan, Run
from tests.postgres import Postgres
from tests.redis_server import Redis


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


@pytest.mark.timeout(600)
async def test_the_check_fails_without_fencing(tmp_path_factory, postgres, redis):
    """Harm is done only if a pause catches a turn that another replica then finishes, so it may take a few runs."""
    for seed in range(1, 9):
        plan = Plan(640, ["pause"] * 2, seconds=8, replicas=2, seed=seed, tools=False, without="fencing", patience=5)
        with suppress(TimeoutError):  # Without fencing, a run may also never come to rest.
            verdict = await Run(plan, tmp_path_factory.mktemp("chaos"), postgres, redis).judge()
            if kinds(verdict) & {"answered twice", "lost"}:
                return
    pytest.fail("In eight runs without fencing, no message was lost or answered twice.")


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


@pytest.mark.parametrize(
    ("failed", "notices", "found"), [(1, ["Sorry."], set()), (1, [], {"lost"}), (2, ["Sorry."], {"failed too often"})]
)
def test_a_failure_counts_only_if_it_is_rare_and_the_contact_was_told(failed, notices, found):
    words = [f"m1n{place}" for place in range(100)]
    assert kinds(check([(words, [*notices, *words[failed:]])], [], set(), set(words[:failed]))) == found
