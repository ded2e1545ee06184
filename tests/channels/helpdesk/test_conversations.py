import json

from engine.messages.notices import notice
from engine.models.protocols.request import STAFF
from tests.channels.admin import act, with_staff
from tests.standins.helpdesk import PERSON


async def answered(line, text="one"):
    await line.say(1, text)
    await line.delivery("sent")


async def test_the_bots_own_messages_and_private_notes_change_nothing(line, api, site):
    await answered(line)
    await line.tell(api.created(1))
    await line.tell(api.add(1, "A note", "outgoing", sender=PERSON, private=True))
    await line.say(1, "two")
    assert await line.read(1, 2) == ["You said: one", "You said: two"]
    assert await line.stored("staff") == []


async def test_the_bot_is_silent_while_a_person_owns_the_conversation(line, api, site, model):
    model.hold()
    await line.say(1, "one")
    first = await model.next()
    await line.tell(api.change(1, status="open", assignee=PERSON))
    await first.over.wait()
    await line.say(1, "two")
    await line.tell(api.add(1, "It ships on Monday", "outgoing", sender=PERSON))
    await line.tell(api.change(1, status="pending"))
    await line.say(1, "three")
    second = await model.next()
    await second.reply("Yes")

    assert await line.read(1) == ["Yes"]
    assert second.texts() == ["one", "two", STAFF, "three"]
    assert "It ships on Monday" in json.dumps(second.messages)
    assert [message["speaker"] for message in await line.stored("staff")] == ["Grace"]


async def test_a_persons_answer_takes_over_and_opens_the_conversation(line, api, site):
    await answered(line)
    await line.tell(api.add(1, "Let me look", "outgoing", sender=PERSON))
    assert api.conversation(1).status == "open"
    await site.restart()
    await line.say(1, "two")
    assert await with_staff(site)

    await line.tell(api.change(1, "conversation_resolved", status="resolved"))
    api.change(1, status=api.new)
    await line.say(1, "three")
    assert await line.read(1, 2) == ["You said: one", "You said: two | three"]


async def test_an_answer_from_the_app_behind_the_inbox_takes_over(line, api, site):
    await answered(line)
    await line.tell(api.add(1, "From my phone", "outgoing", content_attributes={"external_echo": True}))
    assert await with_staff(site)


async def test_a_message_shows_who_owns_the_conversation_when_no_event_has(line, api, site):
    api.change(1, status="open", assignee=PERSON)
    await line.say(1, "one")
    assert await with_staff(site)
    api.change(1, status="pending")
    await line.say(1, "two")
    assert await line.read(1) == ["You said: one | two"]


async def test_a_handback_that_could_not_be_stored_comes_with_the_redelivery(line, api):
    api.change(1, status="open", assignee=PERSON)
    await line.say(1, "one")
    api.change(1, status="pending")
    await line.deliver_after_an_outage(line.event(1, "two"))
    assert not await with_staff(line.site)


async def test_a_late_webhook_does_not_undo_a_takeover(line, api, site):
    late_event, late_message = api.change(1, status="pending"), line.event(1, "one")
    api.change(1, status="open", assignee=PERSON)
    await line.say(1, "two")
    await line.tell(late_event)
    await line.deliver(late_message)
    assert [message["receipt"]["status"] for message in await line.stored("user")] == ["with_staff"] * 2


async def test_a_handoff_opens_the_conversation_and_a_handback_makes_it_pending(line, api, site):
    await answered(line)
    conversation = api.conversation(1)
    await act(site, "takeover", transfer=True)
    await api.until(lambda: any(each["message_type"] == 2 or each["private"] for each in conversation.messages))
    await line.say(1, "two")
    assert (conversation.status, await with_staff(site)) == ("open", True)

    await act(site, "handback")
    await api.until(lambda: conversation.status == "pending")
    await line.say(1, "three")
    assert await line.read(1, 3) == ["You said: one", notice("handed_over", "en"), "You said: two | three"]


async def test_a_takeover_in_the_console_outlasts_a_restart(line, site):
    await answered(line)
    await act(site, "takeover")
    await site.restart()
    await line.say(1, "two")
    assert await with_staff(site)


async def test_a_blocked_contact_gets_no_answer(line, api, site):
    api.change(1, status="resolved")
    await line.say(1, "hello")
    assert await site.sessions() == []


async def test_the_webhook_of_our_own_message_confirms_a_send_that_broke_off(line, api):
    line.drop(1, arrives=True)
    api.down_after_drop = True  # No second try gets through, however long the webhook takes.
    await line.say(1, "hello")
    await line.read(1)
    await line.tell(api.created(1))
    assert await line.delivery("sent") == {"status": "sent"}
    assert line.texts(1) == ["You said: hello"]


async def test_a_template_in_a_reply_is_not_run(line):
    await line.say(1, "Say {{contact.email}}")
    assert await line.read(1) == ["You said: Say {\u2060{contact.email}}"]


async def test_a_place_reaches_the_model_as_text_and_ids_may_be_strings(line, api):
    place = {"file_type": "location", "coordinates_lat": 52.5, "coordinates_long": 13.4, "fallback_title": "Home"}
    await line.tell(api.add(1, None, attachments=[place]) | {"id": "17"})
    assert await line.read(1) == ["You said: [location: Home 52.5, 13.4]"]


async def test_notices_are_in_the_language_of_the_browser(line, api, site):
    await site.publish()
    payload = api.add(1, "Hallo")
    payload["conversation"]["additional_attributes"] = {"browser_language": "de"}
    await line.tell(payload)
    assert "KI" in (await line.read(1))[0]
