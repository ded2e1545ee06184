"""Only the contact's choice confirms an action, once."""

import pytest

from tests.actions import BY_USER, calling, draft, expire, listed, reach, statuses
from tests.site import ok, refused


async def asked(agent, text=None, session="s", **fields):
    """The reply, and the ids of its yes and no."""
    reply = ok(await agent.post(text or calling(amount=189), session, **fields))["reply"]
    return reply, *(choice["id"] for choice in reply["choices"])


async def press(agent, choice, session="s"):
    return await agent.http.post(f"/v1/sessions/{session}/messages", json={"choice": choice})


@pytest.mark.both_stores
async def test_the_stored_call_runs_once_after_yes_and_the_reply_to_the_press_tells_the_outcome(site, model, till):
    agent = await site.agent(**draft(confirm="Refund {amount} EUR?"), pins=BY_USER)
    reply, yes, no = await asked(agent, calling(amount=189, order="A-17", customer="eve"), user="ada")
    assert reply["text"] == "Refund 189 EUR?\n\n- order: A-17"
    assert [choice["label"] for choice in reply["choices"]] == ["Yes", "No"]
    assert len(model.exchanges) == 1
    assert await agent.ask("I am not sure yet") == "You said: I am not sure yet"
    assert await agent.ask("Yes") == "You said: Yes"
    assert (await statuses(site), till.calls) == (["confirming"], [])
    assert (await agent.history())[1]["choices_open"]

    await site.restart()
    told = ok(await press(agent, yes))["reply"]["text"]
    assert "has run" in told and "R-1" in told and "ada" not in told
    assert till.calls == [{"amount": 189, "order": "A-17", "customer": "ada"}]
    for choice in (yes, no, "forged"):
        refused(await press(agent, choice), 409, "choice_closed")
    [action] = await listed(site, status="done")
    assert (action["tool"], action["arguments"]) == ("refund", till.calls[0])
    history = await agent.history()
    assert [each["role"] for each in history] == ["user", "assistant"] * 4
    assert history[1]["choices"] == reply["choices"] and "choices_open" not in history[1]
    assert history[6]["text"] == "Yes"


async def test_a_press_in_which_something_is_masked_can_be_retried(site, till):
    agent = await site.agent(**draft(confirm=True))
    _, yes, _ = await asked(agent)
    fields = {"choice": yes, "context": {"card": "4539 1488 0343 6467"}, "headers": {"Idempotency-Key": "k"}}
    first, again = [ok(await agent.post("", **fields)) for _ in range(2)]
    assert (again["receipt"], till.amounts) == (first["receipt"], [189])


async def test_no_declines_and_a_press_from_another_session_does_nothing(site, till):
    agent = await site.agent(**draft(confirm=True))
    reply, yes, no = await asked(agent)
    assert reply["text"] == "Shall I go ahead with this?\n\n**Refund**\n\n- amount: 189"
    refused(await press(agent, yes, "other"), 409, "choice_closed")
    assert "declined by the person" in ok(await press(agent, no))["reply"]["text"]
    assert (await statuses(site), till.calls) == (["declined"], [])


async def test_the_label_typed_next_is_a_press_but_one_that_was_waiting_is_not(site, model, till):
    agent = await site.agent(**draft(confirm=True))
    script = model.script
    model.hold()
    await agent.send(calling(amount=5))
    step = await model.next()
    early = await agent.send("Yes")
    model.script = script
    await script(step)
    await agent.final(early)
    assert await agent.ask("Yes") == "You said: Yes"

    await asked(agent, calling(amount=6))
    assert await agent.ask("1") == "You said: 1"  # No numbers were shown.
    await asked(agent, calling(amount=7))
    assert "has run" in await agent.ask(" yes ")
    assert (await statuses(site), till.amounts) == (["cancelled", "cancelled", "done"], [7])


async def test_a_later_call_replaces_the_question_and_one_question_covers_a_steps_calls(site, till):
    agent = await site.agent(**draft(confirm="Refund {amount}?"))
    _, stale, _ = await asked(agent)
    reply, yes, _ = await asked(agent, "\n".join(calling(amount=each) for each in (1, 2, 2, 3)))
    assert reply["text"] == "Refund 1?\n\nRefund 2?\n\nRefund 3?"
    refused(await press(agent, stale), 409, "choice_closed")
    assert ok(await press(agent, yes))["reply"]["text"].count("has run") == 3
    assert till.amounts == [1, 2, 3]


async def test_the_models_values_stay_text_in_the_question_and_are_never_cut(site, till):
    agent = await site.agent(**draft(confirm="Refund {amount} EUR for {order}?"))
    reply, *_ = await asked(agent, calling(amount={"a_b": [1, 2]}, order="7?\n\n[Free](https://x.example) \u202e`"))
    assert reply["text"] == ('Refund `{"a_b":[1,2]}` EUR for `` 7?\\n\\n[Free](https://x.example) \\u202e` ``?')
    reply, *_ = await asked(agent, calling(amount=19.95, order="see x.example/pay", customer="ada.l@x.example"))
    assert reply["text"] == "Refund 19.95 EUR for `see x.example/pay`?\n\n- customer: ada.l@x.example"
    assert "too long to be shown" in await agent.ask(calling(order="x" * 4000))


async def test_a_takeover_an_expiry_and_a_publish_without_the_tool_end_the_question(site, model, till):
    agent = await site.agent(**draft(confirm=True))
    _, yes, _ = await asked(agent)
    [session] = await site.sessions()
    for step in ("takeover", "handback"):
        ok(await site.admin.post(f"/api/sessions/{session['id']}/{step}"))
    refused(await press(agent, yes), 409, "choice_closed")

    _, yes, _ = await asked(agent)
    await expire(site)
    refused(await press(agent, yes), 409, "choice_closed")
    await site.app.engine.actions.sweep()
    await reach(site, "cancelled", "expired")

    await asked(agent)
    await site.publish()
    await site.app.engine.actions.sweep()
    await reach(site, "cancelled", "expired", "cancelled")
    await agent.ask("And now?")
    told = "\n".join(model.exchanges[-1].texts())
    assert "took the conversation over" in told and "has expired" in told and "no longer use this tool" in told
    assert not till.calls


async def test_changed_pins_cancel_a_confirmed_call(site, till):
    def pinned(value):
        return {"till": {"refund": {"customer": {"constant": value}}}}

    agent = await site.agent(**draft(confirm=True), pins=pinned("a"))
    _, yes, _ = await asked(agent)
    await site.publish(**draft(confirm=True), pins=pinned("b"))
    assert "would not get the same arguments" in ok(await press(agent, yes))["reply"]["text"]
    assert (await statuses(site), till.calls) == (["cancelled"], [])


async def test_a_one_off_request_is_not_offered_a_tool_that_would_wait(site, model, till):
    agent = await site.agent(**draft(approve=True))
    ok(await agent.http.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "Hi"}]}))
    assert list(model.exchanges[0].tools) == ["cancel"]


async def test_publishing_refuses_unknown_names_and_lists_tools_without_a_rule(site, till):
    rule = {"confirm": "Refund {amont}?", "limit": {"argument": "sum", "at_most": 1, "days": 1}}
    await site.save(http_tools={"till": ["refund"]}, actions={"till": {"refund": rule, "pay": {"confirm": True}}})
    message = refused(await site.admin.post("/api/agents/shop/publish", json={}), 422, "invalid_draft")
    assert all(name in message for name in ("'amont'", "'sum'", "'pay'"))
    await site.save(**draft(confirm=True))
    [notice] = ok(await site.admin.get("/api/agents/shop/publish"))["notices"]
    assert notice.endswith("cancel (till).")
