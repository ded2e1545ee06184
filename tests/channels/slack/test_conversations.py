import asyncio
import json

import pytest

from engine.desk import intake
from engine.messages.notices import notice
from tests.channels.slack.conftest import disk_full
from tests.standins.slack import Refusal, Slack


@pytest.fixture
async def site(site):
    await site.profile(inputs=["file"])
    return site


async def test_direct_messages_are_one_conversation_and_are_answered_in_it(line, site, model):
    await line.tell("D1", "one")
    await line.read(1)
    await line.tell("D1", "two")
    await line.shows("D1", None, "You said: one", "You said: two")
    assert model.exchanges[1].texts() == ["one", "two"]


async def test_a_thread_in_direct_messages_is_answered_there_and_knows_its_root(line, api, model):
    await line.tell("D1", "one")
    await line.read(1)
    root = api.posts("D1")[0].ts
    await line.tell("D1", "why?", root)
    await api.until(lambda: api.posts("D1", root))
    assert "Stellwerk: You said: one" in model.exchanges[1].new_input[0]


async def test_each_direct_message_can_start_a_thread(line, site):
    await line.connect(site, direct_threads=True)
    for text in ("one", "two"):
        await line.shows("D1", await line.tell("D1", text), f"You said: {text}")
    assert len(await site.sessions()) == 2


async def test_new_and_stop_work_as_words(line, model):
    model.hold()
    await line.tell("D1", "one")
    first = await model.next()
    await line.tell("D1", "!stop")
    await first.over.wait()
    await line.tell("D1", "!New")
    await line.tell("D1", "two")
    assert (await model.next()).texts() == ["two"]


async def test_a_message_that_comes_many_times_with_new_event_ids_gets_one_reply(line, api, model):
    event = api.write("C1", "U1", "<@UBOT> hello")
    mention = {**event, "type": "app_mention", "channel_type": None}
    copies = [mention, event, event, {**mention, "text": "<@UBOT> hello!", "edited": {"user": "U1"}}]
    await asyncio.gather(*(line.deliver(line.body(copy)) for copy in copies[:3]))
    await line.deliver(line.body(copies[3]))
    await line.delivery("sent")
    assert [message["text"] for message in await line.stored("user")] == ["hello"]
    assert len(api.posts("C1", event["ts"])) == len(model.exchanges) == 1


@pytest.mark.both_stores
async def test_a_mention_and_the_thread_under_it_are_one_session(line, api, site, model):
    api.users |= {"U1": {"real_name": "Ada"}, "U2": {"real_name": "Grace"}}
    root = await line.tell("C1", "<@UBOT> hello")
    await line.delivery("sent")
    await site.restart()
    await line.tell("C1", "<@U1> is this right?", root, user="U2")
    await line.tell("C1", "and for <@U1>?", root, user="U2")
    await api.until(lambda: len(api.posts("C1", root)) == 2)

    first, second = model.exchanges[1].texts()
    assert "Ada" in first and first.endswith("hello")
    assert "Grace" in second and second.endswith("and for @Ada?")
    assert len(await site.sessions()) == 1
    assert all("oldest" in given for method, given in api.calls if method == "conversations.replies")  # Catching up.


async def test_a_slow_name_delays_no_ack_for_long_and_lets_no_follow_up_overtake(impatient, line, api):
    api.next_call("users.info", asyncio.Event())
    mention = api.write("C1", "U1", "<@UBOT> one")
    first = asyncio.create_task(line.deliver(line.body(mention)))
    await api.until(lambda: api.counted()["users.info"])
    await line.tell("C1", "two", mention["ts"], user="U2")
    await first
    assert [message["text"] for message in await line.stored("user")] == ["one", "two"]


async def test_the_thread_that_it_is_called_into_is_read_once_and_after_the_ack(line, api, model):
    root = api.write("C1", "U2", "The printer is on fire &amp; smoking 4111111111111111")["ts"]
    for number in range(450):
        api.write("C1", "U3", f"Remark {number}, which is of no great length", root)
    api.next_call("conversations.replies", answer := asyncio.Event())
    await line.tell("C1", "<@UBOT>", root)
    api.write("C1", "U3", "Written later", root)
    answer.set()
    await line.delivery("sent")
    await line.tell("C1", "<@UBOT> again", root)
    await model.until(lambda: len(model.exchanges) == 2)

    [seen] = model.exchanges[0].new_input
    assert "Person U2: The printer is on fire & smoking [card ending 1111]" in seen
    assert "messages left out" in seen and "Remark 449" in seen and "Remark 0," not in seen
    assert "@Stellwerk" in seen and "Written later" not in seen
    assert "Remark" not in model.exchanges[1].new_input[0]


async def test_a_thread_that_cannot_be_read_does_not_keep_the_answer_away(line, api, model):
    api.scopes.remove("channels:history")
    root = api.write("C1", "U2", "Before")["ts"]
    await line.tell("C1", "<@UBOT> help", root, type="app_mention")
    await api.until(lambda: any("help" in text for text in line.shown("C1", root)))


async def test_a_forwarded_message_and_half_an_emoji_reach_the_model(line):
    cards = [{"is_share": True, "author_name": "Ada", "text": "It broke"}, {"text": "A link's preview"}]
    await line.tell("D1", "See \ud83d", attachments=cards)
    assert await line.read(1) == ["You said: See \ufffd\n\n> Ada: It broke"]


async def test_an_event_that_does_not_name_the_bot_is_read_by_what_slack_said_of_it(line, api):
    event = api.write("C1", "U1", "<@UBOT> hello")
    await line.deliver(json.dumps({"type": "event_callback", "team_id": "T1", "event": event}).encode())
    await api.until(lambda: api.posts("C1", event["ts"]))


async def test_opening_the_messages_tab_greets_once_in_the_persons_language(line, api, site):
    await site.publish()
    api.users["U1"] = {"real_name": "Ada", "locale": "de-DE"}
    api.channels["D1"] = {}
    for _ in range(2):
        await line.deliver(line.body({"type": "app_home_opened", "tab": "messages", "channel": "D1", "user": "U1"}))
    await line.tell("D1", "hallo")
    await line.shows("D1", None, notice("greeting", "de"), "You said: hallo")


async def test_a_write_that_fails_is_not_acknowledged(line, site, monkeypatch, caplog):
    body = line.event(1, "hello")
    with monkeypatch.context() as patch:
        patch.setattr(intake, "receive", disk_full)
        assert (await line.post(line.signed(body))).status_code >= 500
    caplog.clear()
    line.http = site.client()  # The server closes a connection after a fault.
    await line.deliver(body)
    assert await line.read(1) == ["You said: hello"]


async def share_stub(line, api):
    stub = {"id": api.upload("note.txt", "text/plain", b"It is 4711.")["id"], "file_access": "check_file_info"}
    await line.tell("D1", "", subtype="file_share", files=[stub])


async def test_a_file_stub_from_a_shared_channel_is_looked_up(line, api, model):
    await share_stub(line, api)
    await line.delivery("sent")
    assert "It is 4711." in json.dumps(model.exchanges[0].messages)


async def test_a_slow_look_at_a_stub_delays_no_ack_and_is_repeated_for_the_download(impatient, line, api, model):
    api.next_call("files.info", acknowledged := asyncio.Event())
    await share_stub(line, api)
    acknowledged.set()
    await line.delivery("sent")
    assert "It is 4711." in json.dumps(model.exchanges[0].messages)


@pytest.mark.parametrize(("error", "calls"), [("internal_error", 3), ("ratelimited", 3), ("file_deleted", 2)])
async def test_a_look_at_a_stub_is_repeated_only_if_its_failure_may_pass(line, api, model, error, calls):
    for _ in ("the acknowledgement", "the download"):
        api.next_call("files.info", Refusal(error))
    await share_stub(line, api)
    await line.delivery("sent")
    assert api.counted()["files.info"] == calls
    assert ("could not be downloaded" in json.dumps(model.exchanges[0].messages)) == (error == "file_deleted")


async def test_a_thread_whose_reading_breaks_off_is_read_again(line, api, model):
    root = api.write("C1", "U2", "The printer is on fire")["ts"]
    api.next_call("conversations.replies", "lost")
    await line.tell("C1", "<@UBOT> help", root)
    await line.delivery("sent")
    assert "The printer is on fire" in model.exchanges[0].new_input[0]


async def test_a_sign_in_page_is_not_taken_for_the_file(line, api, model):
    page = api.upload("page.html", "text/html", b"<!DOCTYPE html><p>Our offer</p>")
    await line.tell("D1", "read", files=[page])
    await line.delivery("sent")
    api.scopes.remove("files:read")
    await line.tell("D2", "read", files=[page])
    await line.delivery("sent")
    allowed, refused = (json.dumps(exchange.messages) for exchange in model.exchanges)
    assert "Our offer" in allowed
    assert "Sign in" not in refused and "page.html" in refused


@pytest.mark.parametrize("redirected", [False, True])
async def test_a_file_on_another_server_does_not_lead_the_token_there(line, api, model, redirected):
    async with Slack() as other:
        elsewhere = other.upload("note.txt", "text/plain", b"Only the token opens this.")
        file = api.upload("note.txt", "text/plain", elsewhere["url_private"]) if redirected else elsewhere
        await line.tell("D1", "read", files=[file])
        await line.delivery("sent")
    assert "Only the token" not in json.dumps(model.exchanges[0].messages)


async def test_a_marker_is_found_at_the_end_of_a_long_thread_and_through_a_rate_limit(line, api):
    root = await line.tell("C1", "<@UBOT> one")
    await line.delivery("sent")
    for _ in range(250):
        api.write("C1", "U2", "Chatter", root)
    api.next_call("chat.postMessage", "arrived")
    api.throttle("conversations.replies", 1)
    await line.tell("C1", "two", root)
    assert await line.delivery("sent") == {"status": "sent"}
    assert len(api.posts("C1", root)) == 2


@pytest.mark.parametrize("lacks", ["history", "metadata"])
async def test_where_no_marker_can_be_found_the_receipt_admits_a_double(line, api, lacks):
    api.keeps_metadata = lacks != "metadata"
    api.lacking = {"conversations.history"} if lacks == "history" else set()
    line.drop(1, arrives=True)
    await line.tell("D1", "hello")
    assert await line.delivery("sent") == {"status": "sent", "resent": True}


async def test_a_server_error_under_http_200_is_tried_again(line, api):
    api.next_call("chat.postMessage", Refusal("internal_error"))
    await line.tell("D1", "hello")
    assert await line.read(1) == ["You said: hello"]
