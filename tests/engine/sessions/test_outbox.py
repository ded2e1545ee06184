"""Delivery: order, retries, unknown outcomes and giving up."""

import time

import pytest
from aiohttp import web
from sqlalchemy import select, update

from engine.desk import intake
from engine.messages import Inbound, Origin
from engine.outcomes import Retry, Sent, Unknown
from engine.sessions import outbox
from engine.sessions.outbox import Attempt
from engine.store import open_store
from engine.store.tables import sessions as tables
from tests.site import ok, until

pytestmark = pytest.mark.both_stores


def busy(seconds):
    return web.Response(status=429, headers={"Retry-After": str(seconds)})


def shift(conn, column, seconds):
    conn.execute(update(tables.outbox).values({column: tables.outbox.c[column] + seconds}))


async def delivery(agent, status, place=0):
    async def probe():
        found = [m for m in await agent.history() if m["role"] == "user"][place]["receipt"].get("delivery", {})
        return found if found.get("status") == status else None

    return await until(probe)


async def test_replies_leave_in_order_and_a_waiting_session_holds_up_no_other(site, receiver):
    await site.publish()
    agent = await receiver.agent(site)
    receiver.plans = [busy(3600)]
    for text in ("one", "two"):
        await agent.final(await agent.send(text))
    await receiver.until(lambda: receiver.attempts)
    await agent.send("elsewhere", "other")
    assert await receiver.has(1) == ["You said: elsewhere"]
    assert "429" in (await delivery(agent, "pending"))["error"]

    receiver.plans = [busy(0.8), "drop"]
    await site.app.engine.store.write(shift, "due_at", -3600)
    began = time.monotonic()
    await site.restart()
    assert (await receiver.has(3))[1:] == ["You said: one", "You said: two"]
    assert time.monotonic() - began > 0.8
    assert receiver.attempts.count(receiver.attempts[0]) == 4
    assert await delivery(agent, "sent") == {"status": "sent"}


async def test_after_a_permanent_error_the_reply_fails_visibly_and_the_next_goes_on(site, receiver):
    await site.publish()
    agent = await receiver.agent(site)
    receiver.plans = [web.Response(status=410)]
    first = await agent.final(await agent.send("one"))
    await agent.send("two")
    assert await receiver.has(1) == ["You said: two"]
    assert "410" in (await delivery(agent, "failed"))["error"]
    session = (await site.sessions())[0]["id"]
    (await site.admin.post(f"/api/sessions/{session}/messages/{first['reply_id']}/retry")).raise_for_status()
    assert (await receiver.has(2))[1] == "You said: one"


@pytest.fixture
async def claim(site, settings):
    """Two notices wait in one session's outbox, and no process delivers them. Gives a way to act as one."""
    await site.save()
    await site.stop()
    store = await open_store(settings["data_dir"], settings.get("database_url"))
    for text in "ab":
        change = await store.write(intake.receive, Origin("shop", "chat"), Inbound("s", text, address={"to": "me"}))

    async def advance(last=None, *, later=0):
        await store.write(shift, "due_at", -later)
        await store.write(shift, "created_at", -later)
        return await store.write(outbox.advance, change.session.id, last)

    yield advance
    await store.close()


async def test_parts_leave_one_by_one_under_a_lease_that_fences_the_sender(claim):
    first = await claim()
    assert 0 < await claim() <= 10  # A second sender has to wait.
    second = await claim(Attempt(first, Sent(), parts=2))
    assert (second.number, second.parts_sent, second.unsure) == (first.number, 1, False)

    taken_over = await claim(later=11)
    assert (taken_over.parts_sent, taken_over.unsure) == (1, True)
    assert isinstance(await claim(Attempt(second, Sent(), parts=2)), float)  # The old sender's word is ignored.
    assert (await claim(Attempt(taken_over, Sent(), parts=2))).number > first.number


@pytest.mark.parametrize("first_attempt", ["broke off", "expired"])
async def test_a_part_with_an_unknown_outcome_is_sent_only_once_more(claim, first_attempt):
    first = await claim()
    if first_attempt == "broke off":
        await claim(Attempt(first, Unknown("timeout"), parts=1))
    again = await claim(later=11)
    assert (again.number, again.unsure) == (first.number, True)
    assert (await claim(Attempt(again, Unknown("timeout"), parts=1, resent=True))).number > first.number


async def test_retries_slow_down_and_end_after_24_hours(claim):
    first = parcel = await claim()
    pauses = []
    for _ in range(12):
        pauses.append(await claim(Attempt(parcel, Retry("down"), parts=1)))
        parcel = await claim(later=400)
    assert pauses[0] < 1 and 300 <= pauses[-1] <= 375 and parcel.number == first.number
    assert (await claim(Attempt(parcel, Retry("down"), parts=1), later=86_400)).number > first.number


async def test_a_wait_that_ends_after_the_24_hours_fails_at_once(site, receiver):
    await site.publish()
    agent = await receiver.agent(site)
    receiver.plans = [busy(90_000)]
    ok(await agent.post("one", response_mode="async"), 202)
    assert "429" in (await delivery(agent, "failed"))["error"]


async def test_a_wait_that_ends_before_the_next_sweep_does_not_need_it(site, receiver, monkeypatch):
    monkeypatch.setattr("router.routing.outbox.SWEEP_SECONDS", 600)
    await site.publish()
    agent = await receiver.agent(site)
    receiver.plans = [busy(3600)]
    await agent.send("one")
    await receiver.until(lambda: receiver.attempts)
    await until(lambda: site.app.engine.store.read(lambda conn: conn.scalar(select(tables.outbox.c.error))))
    await site.app.engine.store.write(shift, "due_at", -3598)
    await site.restart()
    assert await receiver.has(1) == ["You said: one"]
