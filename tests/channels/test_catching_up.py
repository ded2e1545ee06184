"""What a channel does about deliveries that never came, on each platform that can be read back."""

import asyncio
import time

import pytest
from sqlalchemy import delete

from engine.sessions import catch_ups
from engine.store.tables.channels import erased_deliveries
from router.routing import running_channel
from router.routing.catch_up import CatchUp
from tests.channels.admin import act, with_staff
from tests.channels.platforms.livechat import LiveChat
from tests.channels.platforms.livedesk import Chatwoot
from tests.channels.platforms.slack import EventsApi, SocketMode
from tests.channels.rounds import a_round
from tests.site import ok, until
from tests.timing import turns_held


def on(*drivers):
    return pytest.mark.parametrize("driver", drivers, ids=lambda driver: driver.label())


each_platform = on(LiveChat, Chatwoot, EventsApi)


async def texts(line):
    return [message["text"] for message in await line.stored("user")]


async def delete_the_session(site):
    (session,) = await site.sessions()
    ok(await site.admin.delete(f"/api/sessions/{session['id']}"))


@on(LiveChat, Chatwoot, EventsApi, SocketMode)
async def test_a_server_that_could_not_be_reached_catches_up_by_itself(platform, site, monkeypatch):
    monkeypatch.setattr(running_channel, "CatchUp", lambda *parts: CatchUp(*parts[:-1], 0.1))
    await site.publish(greeting=False)
    await platform.connect(site)
    platform.event(1, "Is anybody there?")
    assert await platform.read(1) == ["You said: Is anybody there?"]


@each_platform
async def test_a_message_that_was_overtaken_is_answered_and_none_twice(line, site, model):
    late = line.event(1, "one")
    await line.say(1, "two")
    await line.delivery("sent")
    await a_round(site)
    assert await line.read(1, 2) == ["You said: two", "You said: one"]
    await line.deliver(late)
    await a_round(site)
    assert (await texts(line), len(model.exchanges)) == (["two", "one"], 2)


@each_platform
async def test_nothing_from_before_the_channel_was_connected_is_answered(line, site):
    await line.say(1, "one")
    await line.delivery("sent")
    await site.admin.delete("/api/channels/line")
    line.event(1, "While there was no channel")
    await asyncio.sleep(1 - time.time() % 1)  # Chatwoot counts whole seconds.
    await line.connect(site)
    line.event(2, "two")
    await a_round(site)
    assert await texts(line) == ["one", "two"]


@pytest.mark.both_stores
@each_platform
async def test_what_was_erased_does_not_come_back_though_it_was_never_answered(line, site):
    await line.say(1, "one")
    await line.delivery("sent")
    await act(site, "takeover")
    secret = await line.say(1, "My card is 4711")
    await delete_the_session(site)
    await a_round(site)
    await line.deliver(secret)
    assert await site.sessions() == []

    await line.say(1, "two")
    await a_round(site)
    assert await texts(line) == ["two"]


@each_platform
async def test_what_was_answered_after_a_backup_is_not_answered_again(line, site):
    await line.say(1, "one")
    await line.delivery("sent")
    await delete_the_session(site)
    await site.app.engine.store.write(lambda conn: conn.execute(delete(erased_deliveries)))
    await line.say(1, "two")
    await a_round(site)
    assert await texts(line) == ["two"]


@on(LiveChat, Chatwoot)
async def test_a_handoff_that_has_yet_to_reach_the_platform_is_not_undone(line, site):
    await line.say(1, "one")
    await line.delivery("sent")
    line.outage(True)
    await act(site, "takeover", transfer=True)
    await a_round(site)
    assert await with_staff(site)


@on(EventsApi, SocketMode)
async def test_slack_catches_up_on_direct_messages_and_its_threads_after_a_start(line, site, api, model):
    async def tell(*message):
        await line.deliver(line.body(event := api.write("C1", "U1", *message)))
        return event["ts"]

    root, other = await tell("A thread"), await tell("Another")
    await tell("Before it was called", root)
    await tell("<@UBOT> one", root)
    await line.delivery("sent")
    await site.stop()
    for text in ("two", "<@U2> \ud83d for a colleague", "!stop", "three"):
        api.write("C1", "U1", text, root)
    api.write("C1", "U1", "It is not in this one", other)
    first = api.write("D7", "U7", "A first message")["ts"]
    api.write("D7", "U7", "In its thread", first)
    api.throttle("conversations.history", 1)
    with turns_held():
        await site.start()
        await line.has_stored("In its thread")

    assert await line.read(7) == ["You said: A first message"]
    await api.until(lambda: len(api.posts("C1", root)) == 2 and api.posts("D7", first))
    assert api.posts("C1", root)[1].shown.endswith("three")
    assert await texts(line) == ["one", "two", "three", "A first message", "In its thread"]
    assert len(model.exchanges) == 4


@on(SocketMode)
async def test_slack_catches_up_on_a_mention_that_starts_a_thread(line, site, api):
    await site.stop()
    api.write("C1", "U1", "Not for the bot")
    root = api.write("C1", "U1", "<@UBOT> Is anybody there?")["ts"]
    await site.start()
    await line.has_stored("Is anybody there?")
    await line.delivery("sent")
    assert [post.shown.endswith("Is anybody there?") for post in api.posts("C1", root)] == [True]
    assert await texts(line) == ["Is anybody there?"]


@on(EventsApi)
async def test_slack_reads_direct_messages_and_channels_in_use_without_the_scope_to_list_channels(line, site, api):
    api.scopes.remove("channels:read")
    await line.deliver(line.body(api.write("C1", "U1", "<@UBOT> one")))
    await line.delivery("sent")
    api.write("C1", "U1", "<@UBOT> two")
    api.write("D7", "U7", "three")
    await a_round(site)
    assert sorted(await texts(line)) == ["one", "three", "two"]


@on(SocketMode)
async def test_socket_mode_catches_up_when_its_connection_is_back(line, api):
    await line.say(1, "one")
    await line.delivery("sent")
    api.scopes.remove("im:read")
    api.next_call("apps.connections.open", back := asyncio.Event())
    await api.sockets[0].close()
    line.event(1, "two")
    back.set()
    assert await line.read(1, 2) == ["You said: one", "You said: two"]


@on(EventsApi)
async def test_a_message_from_a_channel_that_is_shared_is_known_again(line, site, api):
    event = api.write("C1", "U1", "<@UBOT> one")
    await line.deliver(line.body(event).replace(b'"team_id": "T1", "api', b'"team_id": "T2", "api'))
    await a_round(site)
    assert await texts(line) == ["one"]


@on(LiveChat)
async def test_a_round_that_is_asked_for_before_the_channel_has_its_row_is_made(line, site):
    def ask_at_once(conn):
        catch_ups.forget(conn, "line")
        catch_ups.ask(conn, "line")
        return catch_ups.seconds_until_due(conn, "line", 300)

    assert await site.app.engine.store.write(ask_at_once) <= 0


@on(LiveChat)
async def test_a_chat_that_cannot_be_read_holds_up_no_other(line, site, api):
    chat = api.chat(1)
    chat.add(chat.customer, text={"no": "text"})
    line.event(2, "hello")
    await site.restart()
    assert await line.read(2) == ["You said: hello"]


@on(LiveChat)
async def test_a_round_that_fails_is_made_again_and_a_quiet_chat_costs_no_call(line, site, api):
    chat = api.chat(1)
    chat.add(chat.customer, text="Long ago", created_at="2020-01-01T00:00:00.000000Z")
    api.calls.clear()
    api.faults["list_chats"] = "service_unavailable"
    await a_round(site)
    assert api.calls == ["list_chats"] * 2


@on(LiveChat)
async def test_a_round_that_fails_is_the_channels_problem_until_one_succeeds(line, site, api):
    async def problem():
        return ok(await site.admin.get("/api/channels/line"))["problem"]

    async def is_well():
        return not await problem()

    chat = api.chat(1)
    chat.add(chat.customer, text={"no": "text"})
    await site.restart()
    assert "missed messages" in await until(problem)
    chat.thread["active"] = False
    await until(is_well)
