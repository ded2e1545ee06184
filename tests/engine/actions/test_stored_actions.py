"""Actions in backups, archives, exports and erasures."""

import io
import json
from zipfile import ZipFile

import pytest

from engine.backup.restoration import restore
from tests.actions import calling, draft, listed, reach, statuses
from tests.engine.backup.test_restore import backed_up, restored, resume, store_of
from tests.engine.privacy.test_privacy import let_days_pass
from tests.people import contact, latest_session
from tests.site import ok, refused
from tests.standins.telegram import BOT
from tests.traces import traces

RULE = {"confirm": True, "approve": {"argument": "amount", "above": 100}, "limit": {"at_most": 3, "days": 9}}


async def question(agent, amount, session):
    """The id of its yes."""
    return ok(await agent.post(calling(amount=amount), session, user="ada"))["reply"]["choices"][0]["id"]


async def approve(site, action):
    return await site.admin.post(f"/api/actions/{action['id']}/approve")


@pytest.mark.both_stores
async def test_a_restore_repeats_no_action_and_frees_no_limit(site, model, till):
    agent = await site.agent(**draft(**RULE))
    small, large, still_open = [await question(agent, *each) for each in ((1, "a"), (200, "b"), (3, "c"))]
    await agent.ask("", "b", choice=large)
    backup = await backed_up(site)
    await agent.ask("", "a", choice=small)
    ok(await approve(site, waiting := (await listed(site))[1]))
    await reach(site, "done", "done", "confirming")

    assert "actions that had ended: 2" in await restored(site, backup)
    assert await statuses(site) == ["done", "done", "confirming"]
    refused(await agent.post("", "a", choice=small), 409, "choice_closed")
    refused(await approve(site, waiting), 409, "not_approving")
    assert "approve this first" in await agent.ask("", "c", choice=still_open)
    ok(await approve(site, (await listed(site))[2]))
    await reach(site, "done", "done", "done")
    await resume(site)
    assert "limit of 3" in await agent.ask(calling(amount=4), "a")
    assert "has run" in model.exchanges[-1].texts()[-2] and till.amounts == [1, 200, 3]


@pytest.mark.sqlite_only
async def test_without_the_later_data_each_open_action_is_unknown(site, till):
    agent = await site.agent(**draft(**RULE))
    yes = await question(agent, 1, "a")
    await agent.ask("", "b", choice=await question(agent, 200, "b"))
    backup = await backed_up(site)
    await site.stop()
    site.settings["data_dir"] = backup.parent / "new machine"
    report = (await restore(backup, *store_of(site), replace=False)).report
    await site.start()
    assert "unknown actions: 2" in " ".join(report) and await statuses(site) == ["unknown"] * 2
    refused(await agent.post("", "a", choice=yes), 409, "choice_closed")
    assert "cannot tell yet" in (await site.messages(await latest_session(site)))[-1]["text"]
    await agent.ask("", "c", choice=await question(agent, 3, "c"))
    ok(await approve(site, (await listed(site))[2]))
    await reach(site, "unknown", "unknown", "done")
    assert "limit of 3" in await agent.ask(calling(amount=4), "c")


async def test_an_export_has_actions_and_parts_and_an_archive_brings_back_no_open_question(site, till):
    agent = await site.agent(**draft(confirm=True))
    yes = await question(agent, 5, "s")
    session, ada = await latest_session(site), await contact(site, agent="shop", channel="@api", user_id="ada")
    ok(await site.admin.post(f"/api/sessions/{session}/archive"))
    bundle = ZipFile(io.BytesIO((await site.admin.post(f"/api/contacts/{ada['id']}/export")).content))
    exported = json.loads(bundle.read(f"sessions/{session}.json"))
    assert [each["arguments"] for each in exported["actions"]] == [{"amount": 5}]
    assert exported["messages"][1]["choices"][0] == {"id": yes, "label": "Yes"}
    ok(await site.admin.post(f"/api/sessions/{session}/restore"))
    refused(await agent.post("", choice=yes), 409, "choice_closed")
    assert await statuses(site) == ["cancelled"]


async def test_an_unknown_outcome_is_archived_only_once_it_is_checked(site, till):
    agent, till.status = await site.agent(**draft(confirm=True)), 503
    await agent.ask("", choice=await question(agent, 5, "s"))
    [action] = await reach(site, "unknown")
    archive = f"/api/sessions/{action['session_id']}/archive"
    refused(await site.admin.post(archive), 409, "action_unchecked")
    ok(await site.admin.post(f"/api/actions/{action['id']}/check"))
    ok(await site.admin.post(archive))


async def test_retention_waits_for_an_action_that_waits_for_approval(site, till):
    agent = await site.agent(**draft(approve=True), retention_days=1)
    await agent.ask(calling(amount=5))
    [action] = await reach(site, "approving")
    await let_days_pass(site, 2)
    ok(await site.admin.post("/api/retention"))
    ok(await approve(site, action))
    await reach(site, "done")


async def test_erasing_a_groups_sender_takes_their_actions_and_all_news_of_them(site, model, till, telegram):
    await site.publish(**draft(approve=True), greeting=False)
    await telegram.connect(site)
    orders = {7: "Zq7marker4xk", 8: "of Bob"}
    for place, (sender, order) in enumerate(orders.items()):
        text = f"@{BOT['username']} refund:\n{calling(order=order)}"
        await telegram.write(-1, text, sender={"id": sender, "is_bot": False, "first_name": "A"})
        await reach(site, *["approving"] * (place + 1))
    first, second = await listed(site)
    ok(await approve(site, first))
    await reach(site, "done", "approving")
    await telegram.read(-1, 3)
    assert await traces(site, orders[7]) >= {"actions", "history", "messages"}
    ok(await site.admin.delete(f"/api/contacts/{(await contact(site, channel='line', user_id='7'))['id']}"))
    assert await traces(site, orders[7]) == set()
    ok(await approve(site, second))
    await reach(site, "done")
    assert "of Bob" in (await telegram.read(-1, 4))[-1]
