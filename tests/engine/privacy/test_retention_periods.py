"""Only a publish to everyone shortens retention."""

import pytest

from engine.agents import periods
from tests.command_line import CommandLine
from tests.engine.privacy.test_privacy import let_days_pass
from tests.site import ok, refused

pytestmark = pytest.mark.usefixtures("obedient_model")

SHOP = "/api/agents/shop"


async def old_conversation(site, days):
    agent = await site.agent(retention_days=days)
    await agent.ask("Keep this")
    await let_days_pass(site, 50)


async def kept(site):
    """The period in force, and how many sessions outlive a run of retention."""
    ok(await site.admin.post("/api/retention"))
    return ok(await site.admin.get(SHOP))["retention_days"], len(await site.sessions())


@pytest.mark.both_stores
@pytest.mark.parametrize(("days", "words"), [(None, "kept for ever"), (90, "kept for 90 idle days")])
async def test_a_rollback_keeps_the_longer_period_and_says_so(site, tmp_path, days, words):
    await site.publish(retention_days=7, persona="The first.")
    await old_conversation(site, days)
    assert words in await CommandLine(tmp_path, site).ok("rollback", "shop", 1)
    assert await kept(site) == (days, 1)
    assert ok(await site.admin.get(f"{SHOP}/versions/3"))["draft"]["persona"] == "The first."
    await site.publish(retention_days=7)
    assert await kept(site) == (7, 0)
    assert "notice" not in ok(await site.admin.post(f"{SHOP}/rollback", json={"version": 2}))
    assert await kept(site) == (days, 0)


@pytest.mark.parametrize("end", ["promote", "withdraw"])
async def test_a_canary_never_shortens_the_period(site, end):
    await old_conversation(site, 90)
    await site.save(retention_days=7)
    for path, body in [("publish", {"canary_percent": 100}), (f"canary/{end}", {})]:
        assert "kept for 90 idle days" in ok(await site.admin.post(f"{SHOP}/{path}", json=body))["notice"]
        assert await kept(site) == (90, 1)
    assert [change["path"] for change in ok(await site.admin.get(SHOP))["changes"]] == ["retention_days"]


async def test_a_shorter_canary_of_the_first_release_is_not_promoted(site, monkeypatch):
    await old_conversation(site, None)
    await site.save(retention_days=7)
    with monkeypatch.context() as earlier:
        earlier.setattr(periods, "at_least", lambda body, days: body)
        ok(await site.admin.post(f"{SHOP}/publish", json={"canary_percent": 10}))
    assert "for ever" in refused(await site.admin.post(f"{SHOP}/canary/promote", json={}), 409, "shortens_retention")
    assert await kept(site) == (None, 1)
