"""A request of the staff that comes twice, or too late."""

import asyncio

import pytest

from tests.accounts import member
from tests.people import latest_session
from tests.site import ok, refused


@pytest.mark.both_stores
async def test_a_repeated_answer_is_sent_once_and_takes_nothing_over_again(site):
    await (await site.agent()).ask("Hello")
    session = await latest_session(site)
    url, key = f"/api/sessions/{session}", {"Idempotency-Key": "k"}
    kim, lee = [await member(site, "staff", name) for name in ("kim", "lee")]

    def answer(text="On Monday."):
        return kim.post(f"{url}/messages", json={"text": text}, headers=key)

    first, second = map(ok, await asyncio.gather(answer(), answer()))
    ok(await kim.post(f"{url}/handback"))
    assert first == second == ok(await answer())
    assert not ok(await kim.get(url))["with_staff"]
    ok(await lee.post(f"{url}/messages", json={"text": "On Friday."}, headers=key))
    assert ok(await answer()) == first
    refused(await answer("Never."), 409, "idempotency_conflict")
    assert [each["speaker"] for each in await site.messages(session) if each["role"] == "staff"] == ["Kim", "Lee"]


@pytest.mark.both_stores
async def test_of_two_actions_on_one_state_only_the_first_is_done(site):
    await (await site.agent()).ask("Hello")
    url, kim = f"/api/sessions/{await latest_session(site)}", await member(site, "staff", "kim")
    for action, unmeant in (("takeover", "release"), ("release", "takeover"), ("handback", "resolve")):
        seen = {"state": ok(await kim.get(f"{url}/desk"))["state"]}
        ok(await kim.post(f"{url}/{action}", json=seen))
        refused(await kim.post(f"{url}/{unmeant}", json=seen), 409, "changed_meanwhile")
