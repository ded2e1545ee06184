"""The Open API: response modes, history, events, idempotency and a key's limits."""

import asyncio
import json

import pytest

from engine.sessions import transcript
from engine.store.interface import unavailable
from tests.site import ok, refused, until
from tests.standins.model import USAGE, echo

both_stores = pytest.mark.both_stores

ONCE = {"Idempotency-Key": "order-1"}


@pytest.fixture
async def agent(site):
    return await site.agent()


@both_stores
async def test_each_mode_gives_the_reply(agent):
    answer = ok(await agent.post("one"))
    receipt, reply = answer["receipt"], answer["reply"]
    assert receipt == {"id": receipt["id"], "status": "answered", "reply_id": reply["id"], "version": 1}
    assert (reply["text"], reply["version"], reply["usage"]) == ("You said: one", 1, USAGE)

    stream = await agent.stream("two\u2028lines")
    last = await stream.rest()
    assert stream.response.headers["Content-Type"].startswith("text/event-stream")
    assert (stream.seen[0].name, last.name) == ("receipt", "reply")
    assert stream.text == last.data["text"] == "You said: two\u2028lines"
    assert {event.data["reply_id"] for event in stream.seen if event.name == "delta"} == {last.data["id"]}

    later = await agent.send("three")
    assert later["status"] == "running"
    final = await agent.final(later)
    history = await agent.history()
    assert [message["role"] for message in history] == ["user", "assistant"] * 3
    assert (history[-2]["receipt"], history[-1]["text"]) == (final, "You said: three")


async def test_a_failure_gives_the_receipt_and_no_internals(site, agent, model):
    model.script = lambda exchange: exchange.fail(401, "Account 4711 is suspended.")
    response = await agent.post("one")
    refused(response, 502, "model_failed")
    last = await (await agent.stream("two")).rest()
    assert (last.name, last.data["error"]["code"]) == ("error", "model_failed")
    assert response.json()["receipt"]["status"] == last.data["receipt"]["status"] == "failed"
    assert "suspended" not in f"{response.text}{last}{await agent.history()}"
    assert "suspended" in (await site.turns((await site.sessions())[0]["id"]))[0]["cause"]
    model.script = echo
    assert "three" in await agent.ask("three")


async def test_with_staff_there_is_no_reply(site, agent, model):
    await agent.ask("one")
    path = f"/api/sessions/{(await site.sessions())[0]['id']}"
    ok(await site.admin.post(f"{path}/takeover"))
    answer = ok(await agent.post("two"))
    assert (answer["receipt"]["status"], answer["reply"]) == ("with_staff", None)
    last = await (await agent.stream("three")).rest()
    assert (last.name, last.data["receipt"]["status"]) == ("reply", "with_staff")
    ok(await site.admin.post(f"{path}/messages", json={"text": "Ann here."}))
    assert [message["role"] for message in await agent.history()] == ["user", "assistant", "user", "user", "staff"]
    assert len(model.exchanges) == 1


@both_stores
async def test_history_pages_backwards_without_gaps_while_it_grows(agent):
    for number in range(4):
        await agent.ask(str(number))
    whole, pages, query = await agent.history(), [], {"limit": 3}
    while query:
        page = ok(await agent.http.get("/v1/sessions/s/messages", params=query))
        pages.insert(0, page["messages"])
        query = "before" in page and {"limit": 3, "before": page["before"]}
        await agent.ask("more")
    assert pages == [whole[:2], whole[2:5], whole[5:]]


@both_stores
async def test_a_reconnect_in_mid_reply_gets_what_it_missed_and_then_the_text_so_far(agent, model):
    await agent.ask("one")
    first = await agent.events(after=0)
    seen = (await first.next("reply")).id
    await first.response.aclose()
    model.hold()
    stream, exchange = await agent.stream("two"), await model.next()
    await exchange.say("Half")
    await stream.next("delta")

    second = await agent.events(after=seen)
    assert (await second.next("reset")).data["text"] == "Half"
    assert [event.name for event in second.seen] == ["message", "receipt", "reset"]
    await exchange.reply(" and half.")
    assert (await second.next("reply")).data["text"] == second.text == "Half and half."
    ids = [event.id for event in first.seen + second.seen if event.id]
    assert ids == list(range(1, len(ids) + 1))
    assert {event.name for event in second.seen if not event.id} == {"reset", "delta"}


async def test_events_start_now_without_an_id_or_with_one_from_the_future(agent):
    await agent.ask("old")
    readers = [await agent.events(), await agent.events(after=10**12)]
    head = await agent.http.head("/v1/sessions/s/events")
    await agent.ask("new")
    assert [(await reader.next("message")).data["text"] for reader in readers] == ["new", "new"]
    assert head.status_code == 200


@both_stores
async def test_a_repeated_idempotency_key_joins_the_first_reply(site, agent, model):
    model.hold()
    first, exchange = await agent.stream("pay", headers=ONCE), await model.next()
    await exchange.say("Paid")
    await first.next("delta")
    joined = await agent.stream("pay", headers=ONCE)
    blocked = asyncio.gather(*(agent.post("pay", headers=ONCE) for _ in range(3)))
    await joined.next("reset")
    await exchange.reply(" once.")
    answers = [ok(response) for response in await blocked]
    assert (await joined.rest()).data == (await first.rest()).data
    assert joined.text == "Paid once."

    await site.restart()
    assert answers == [ok(await agent.post("pay", headers=ONCE))] * 3
    assert answers[0]["reply"]["text"] == "Paid once."
    assert ok(await agent.post("pay", headers=ONCE, response_mode="async"), 202)["receipt"] == answers[0]["receipt"]
    refused(await agent.post("pay twice", headers=ONCE), 409, "idempotency_conflict")
    assert (len(model.exchanges), len(await agent.history())) == (1, 2)


@both_stores
async def test_simultaneous_first_uses_make_one_session_and_one_message(site, agent, model):
    answers = await asyncio.gather(*(agent.post("pay", headers=ONCE) for _ in range(6)))
    assert len({ok(answer)["reply"]["id"] for answer in answers}) == 1
    assert len(await site.sessions()) == len(model.exchanges) == 1


@both_stores
async def test_stop_keeps_the_text_so_far(agent, model):
    assert await agent.stop() == {"stopped": False}
    model.hold()
    blocked = asyncio.create_task(agent.post("tell me"))
    exchange = await model.next()
    events = await agent.events()
    await exchange.say("Once upon")
    while not events.text:
        await events.next("delta", "reset")
    assert await agent.stop() == {"stopped": True}
    answer = ok(await blocked)
    assert (answer["receipt"]["status"], answer["reply"]["text"]) == ("stopped", "Once upon")
    await exchange.over.wait()
    assert await agent.stop() == {"stopped": False}


@pytest.mark.parametrize("mode", ["blocking", "streaming"])
async def test_a_closed_connection_stops_nothing_and_leaves_nothing_behind(site, agent, model, mode):
    async def no_readers():
        return not site.app.engine.live.feeds

    model.hold()
    body = json.dumps({"text": "hi", "response_mode": mode})
    _, writer = await asyncio.open_connection("127.0.0.1", site.port)
    head = f"POST /v1/sessions/s/messages HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {agent.key}"
    writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    exchange = await model.next()
    writer.transport.abort()
    [message] = await agent.history()
    await exchange.reply("Still here.")
    assert (await agent.final(message["receipt"]))["status"] == "answered"
    assert (await agent.history())[-1]["text"] == "Still here."
    await until(no_readers)


async def test_a_stream_outlasts_an_outage_and_ends_with_an_error_when_the_server_goes(site, agent, model, monkeypatch):
    def fail(*_):
        monkeypatch.undo()
        raise unavailable(OSError())

    model.hold()
    stream = await agent.stream("hi", headers=ONCE)
    monkeypatch.setattr(transcript, "events_after", fail)
    repeat = await agent.stream("hi", headers=ONCE)
    assert (await repeat.next()).name == "receipt"
    await site.stop()
    last = await stream.rest()
    assert (last.name, last.data["error"]["code"], last.data["receipt"]["status"]) == ("error", "restarting", "running")


@both_stores
async def test_ids_users_and_idempotency_keys_belong_to_one_agent(site, agent, model):
    stranger = await site.agent("bank")
    ok(await site.admin.post("/api/agents/bank/debug", json={"text": "draft", "session": "s"}))
    model.hold()
    mine = ok(await agent.post("mine", user="ann", headers=ONCE, response_mode="async"), 202)["receipt"]
    exchange = await model.next()
    for session in ("s", (await site.sessions())[0]["id"], (await site.sessions("bank"))[0]["id"]):
        for route in ("messages", "events"):
            refused(await stranger.http.get(f"/v1/sessions/{session}/{route}"), 404, "not_found")
        assert await stranger.stop(session) == {"stopped": False}
    model.script = echo
    assert ok(await stranger.post("theirs", user="bob", headers=ONCE))["reply"]["text"] == "You said: theirs"
    assert model.exchanges[-1].texts() == ["theirs"]
    await exchange.reply("Yours.")
    assert (await agent.final(mine))["status"] == "answered"
    refused(await agent.post("hi", user="bob"), 409, "user_mismatch")
    assert [message["text"] for message in await (await site.key()).history()] == ["mine", "Yours."]


@both_stores
async def test_a_key_has_the_rate_limit_that_was_set_and_no_other(site, agent):
    limited = await site.key(messages_per_minute=2)
    first = ok(await limited.post("one", "a", headers=ONCE))
    await limited.ask("two", "b")
    response = await limited.post("three", "c")
    refused(response, 429, "rate_limited")
    assert 1 <= int(response.headers["Retry-After"]) <= 61
    assert len(await site.sessions()) == 2
    assert ok(await limited.post("one", "a", headers=ONCE)) == first
    await asyncio.gather(*(agent.ask("free", str(number)) for number in range(35)))


@both_stores
async def test_a_spent_budget_refuses_that_key_only_and_outlives_a_restart(site, agent):
    limited = await site.key(daily_tokens=USAGE["total_tokens"] + 1)
    await limited.ask("one", "a")
    await limited.ask("two", "b")
    await site.restart()
    response = await limited.post("three", "c")
    refused(response, 429, "budget_spent")
    assert 1 <= int(response.headers["Retry-After"]) <= 86_401
    await agent.ask("free", "a")


@both_stores
async def test_a_key_is_revoked_at_once_and_only_through_its_agent(site, agent):
    await site.save("bank")
    await agent.ask("hi")
    [key] = ok(await site.admin.get("/api/agents/shop/keys"))["keys"]
    assert agent.key.endswith(key["hint"])
    refused(await site.admin.delete(f"/api/agents/bank/keys/{key['id']}"), 404, "not_found")
    ok(await site.admin.delete(f"/api/agents/shop/keys/{key['id']}"))
    refused(await agent.post("hi"), 401, "unauthorized")
