import json

import pytest

from engine.messages.notices import notice
from tests.channels.admin import act, problem, with_staff
from tests.channels.platforms import File
from tests.timing import turns_held

GRACE = "grace@example.com"


async def write(api, chat, text):
    await api.emit("incoming_event", chat, **chat.add(chat.customer, text=text))


async def transfer(api, chat, agent):
    chat.give_to(agent)
    await api.emit("chat_transferred", chat, transferred_to={"agent_ids": [agent]})


async def test_the_first_message_is_read_from_incoming_chat_and_answered_once(line, api, site):
    chat = api.chat(1)
    first = chat.add(chat.customer, text="hello")
    await api.emit("incoming_chat", chat)
    await api.emit("incoming_event", chat, **first)
    await api.emit("incoming_chat", chat)

    assert await line.read(1) == ["You said: hello"]
    assert len(await line.stored("user")) == 1
    assert (await site.sessions())[0]["user_name"] == "Ada"


async def test_a_question_in_the_form_before_the_chat_is_answered(line, api, site):
    name = {"type": "name", "label": "Name:", "answer": "Ada"}
    question = {"type": "textarea", "label": "Question:", "answer": "Where is it?"}
    for number, fields in ((1, [name]), (2, [name, {"type": "radio", "answer": {"id": "0"}}, question])):
        chat = api.chat(number)
        chat.add(chat.customer, type="filled_form", form_type="prechat", fields=fields)
        await api.emit("incoming_chat", chat)
    assert await line.read(2) == ["You said: Question: Where is it?"]
    assert len(await site.sessions()) == 1


async def test_a_file_and_the_text_after_it_are_one_turn(line, api, site, model, monkeypatch):
    monkeypatch.setattr("channels.livechat.chats.CAPTION_SECONDS", 0.1)
    await site.profile(inputs=["file"])
    await site.publish(greeting=False)
    with turns_held():
        await line.say(1, "", File("note.txt", "text/plain", b"The code is 4711."))
        await line.say(1, "What is the code?")
    await line.read(1)
    (exchange,) = model.exchanges
    assert "The code is 4711." in json.dumps(exchange.messages)
    assert "What is the code?" in exchange.texts()[-1]


@pytest.mark.both_stores
async def test_what_was_written_during_a_downtime_is_answered_in_one_turn(line, api, site, model):
    await line.say(1, "one")
    await line.delivery("sent")
    await site.stop()
    for number in range(2, 110):
        api.chat(number).give_to(GRACE)
    for number, text in ((1, "two"), (1, "three"), (2, "for Grace"), (200, "new"), (201, "closed")):
        line.event(number, text)
    api.chat(201).thread["active"] = False
    with turns_held():
        await site.start()
        await line.has_stored("three")

    assert await line.read(1, 2) == ["You said: one", "You said: two | three"]
    assert await line.read(200) == ["You said: new"]
    assert len(model.exchanges) == 3
    assert api.calls.count("get_chat") == 2


async def test_catching_up_does_not_answer_again_what_a_deleted_session_held(line, api, site):
    await site.stop()
    chat = api.chat(1)
    for author, text in ((chat.customer, "one"), (api.bot["id"], "Answered"), (chat.customer, "two")):
        chat.add(author, text=text)
    await site.start()
    assert await line.read(1, 2) == ["Answered", "You said: two"]


async def test_a_handoff_tells_the_customer_and_queues_for_the_group(line, api, site):
    await line.connect(site, transfer_group=4)
    await line.say(1, "one")
    await line.delivery("sent")
    await act(site, "takeover", transfer=True)
    chat = api.chat(1)
    await api.until(lambda: chat.queued_for == [4])
    assert line.texts(1) == ["You said: one", notice("handed_over", "en")]

    await transfer(api, chat, GRACE)
    await act(site, "handback")
    await api.until(lambda: list(chat.agents) == [api.bot["id"]])
    await write(api, chat, "two")
    assert (await line.read(1, 3))[-1] == "You said: two"


async def test_a_person_who_takes_the_chat_ends_the_turn_and_the_bot_later_reads_what_was_said(line, api, site, model):
    model.hold()
    chat = api.chat(1)
    await write(api, chat, "one")
    first = await model.next()
    await transfer(api, chat, GRACE)
    await first.over.wait()
    assert await with_staff(site)

    chat.add(GRACE, text="A private note", visibility="agents")
    chat.add(chat.customer, text="two")
    chat.add(GRACE, text="It ships on Monday")
    chat.add(chat.customer, text="three")
    await transfer(api, chat, api.bot["id"])
    second = await model.next()
    await second.reply("Yes")

    assert second.new_input[-1] == "three"
    assert "It ships on Monday" in json.dumps(second.messages)
    assert "private note" not in json.dumps(second.messages)
    assert await line.read(1) == ["Yes"]
    statuses = [message["receipt"]["status"] for message in await line.stored("user")]
    assert statuses == ["with_staff", "with_staff", "answered"]
    assert [message["speaker"] for message in await line.stored("staff")] == ["Grace"]


async def test_a_person_who_joins_silences_the_bot_until_leaving_and_a_supervisor_does_not(line, api, site):
    chat = api.chat(1)
    await write(api, chat, "one")
    for agent, visibility in (("boss@example.com", "agents"), (GRACE, "all")):
        chat.agents[agent] = visibility
        await api.emit("user_added_to_chat", chat, user=chat.user(agent))
        assert await with_staff(site) is (agent == GRACE)

    api.calls.clear()
    await site.restart()
    await write(api, chat, "two")
    await api.until(lambda: "get_chat" in api.calls)
    assert await with_staff(site)
    chat.former[GRACE] = chat.agents.pop(GRACE)
    await api.emit("user_removed_from_chat", chat, user_id=GRACE)
    assert not await with_staff(site)


async def test_a_new_thread_is_the_bots_again_and_goes_on_in_the_session(line, api, site, model):
    chat = api.chat(1)
    await write(api, chat, "one")
    await line.delivery("sent")
    await transfer(api, chat, GRACE)
    chat.start_thread()
    chat.give_to(api.bot["id"])
    await write(api, chat, "two")

    assert await line.read(1, 2) == ["You said: one", "You said: two"]
    assert model.exchanges[-1].texts() == ["one", "two"]


async def test_a_new_thread_that_could_not_be_stored_comes_with_the_redelivery(line, api, site):
    chat = api.chat(1)
    await write(api, chat, "one")
    await transfer(api, chat, GRACE)
    chat.start_thread()
    chat.give_to(api.bot["id"])
    await line.deliver_after_an_outage(line.event(1, "two"))
    assert not await with_staff(site)


async def test_a_takeover_in_the_console_outlasts_a_restart(line, api, site):
    await line.say(1, "one")
    await line.delivery("sent")
    await act(site, "takeover")
    await site.restart()
    await api.emit("incoming_chat", api.chat(1))
    assert await with_staff(site)


async def test_a_reply_to_a_closed_chat_fails_visibly(line, api, model):
    model.hold()
    await line.say(1, "hello")
    api.chat(1).thread["active"] = False
    await (await model.next()).reply("Too late")
    assert "chat_inactive" in (await line.delivery("failed"))["error"]


async def test_after_an_internal_error_the_marker_is_looked_up(line, api):
    api.faults["send_event"] = "internal"
    await line.say(1, "hello")
    assert await line.delivery("sent") == {"status": "sent"}
    assert api.calls[-3:] == ["send_event", "list_threads", "send_event"]


async def test_previews_show_typing(line, api, site, model):
    await line.connect(site, previews=True)
    model.hold()
    await line.say(1, "hello")
    await api.until(lambda: api.typing)
    await (await model.next()).reply("Hi")
    await api.until(lambda: api.typing == [True, False])


async def test_a_handoff_that_comes_back_to_the_bot_is_reported(line, api, site):
    await line.say(1, "one")
    await act(site, "takeover", transfer=True)
    chat, bot = api.chat(1), api.bot["id"]
    await api.until(lambda: chat.queued_for)
    chat.give_to(bot)
    await api.emit("chat_transferred", chat, requester_id=bot, transferred_to={"agent_ids": [bot]})
    assert not await with_staff(site)
    assert "transfer_group" in await problem(site)
