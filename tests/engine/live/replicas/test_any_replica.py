"""A turn runs on one replica, and everything else happens on another."""

import asyncio

import pytest

from channels.contract import Rate
from channels.kit.rates import Rates
from engine.base.retries import wait_while
from engine.errors import StartError
from engine.sessions import catch_ups
from engine.turns import runner
from tests.channels.platforms.livechat import LiveChat
from tests.channels.rounds import a_round
from tests.redis_server import Redis
from tests.site import Agent, Site, ok, refused, until
from tests.standins.base import WAIT_SECONDS
from tests.timing import turns_held

either_way = pytest.mark.parametrize("with_redis", [True, False])


def through(site, agent):
    return Agent(agent.name, agent.key, site.client(agent.key))


async def test_a_late_watcher_gets_the_text_so_far_and_then_each_piece(site, other, model):
    agent = await site.agent()
    model.hold()
    here = await agent.stream("hi")
    step = await model.next()
    await step.say("One, ")
    await here.next("delta")
    there = await through(other, agent).events()
    assert (await there.next("reset")).data["text"] == "One, "
    await step.reply("two.")
    assert (await there.next("reply")).data["text"] == there.text == "One, two."


@either_way
async def test_an_appended_message_supersedes_the_step_and_both_callers_get_the_reply(site, other, model):
    agent = await site.agent(message_mode="APPEND")
    model.hold()
    first, step = await agent.stream("order 123"), await model.next()
    second = await through(other, agent).stream("sorry, 124")
    await step.reply("About 123.")
    await (await model.next()).reply("About 124.")
    for stream in (first, second):
        assert (await stream.rest()).data["text"] == stream.text == "About 124."


@either_way
async def test_stop_ends_the_turn_and_keeps_its_text(site, other, model):
    agent = await site.agent()
    model.hold()
    stream = await agent.stream("hi")
    await (await model.next()).say("So far")
    await stream.next("delta")
    assert await through(other, agent).stop() == {"stopped": True}
    assert [message["text"] for message in await agent.history()] == ["hi", "So far"]


async def test_a_publish_and_a_revoked_key_hold_from_the_next_request(site, other):
    agent = through(other, await site.agent())
    for version in (1, 2):
        assert ok(await agent.post("hi"))["reply"]["version"] == version
        await site.publish(persona=f"After {version}")
    [key] = ok(await site.admin.get("/api/agents/shop/keys"))["keys"]
    ok(await site.admin.delete(f"/api/agents/shop/keys/{key['id']}"))
    refused(await agent.post("hi"), 401, "unauthorized")


async def test_sessions_on_all_replicas_share_a_keys_rate_limit(site, other):
    await site.publish()
    agent = await site.key(messages_per_minute=5)
    callers = [agent, through(other, agent)] * 15
    answers = await asyncio.gather(*(each.post("hi", f"s{n}", response_mode="async") for n, each in enumerate(callers)))
    assert sorted(answer.status_code for answer in answers) == [202] * 5 + [429] * 25


async def test_a_platforms_rate_limit_is_shared(site, other):
    here, there = (Rates("line", each.app.engine.relay) for each in (site, other))
    limit = [Rate(f"chat {site.port}", seconds=60, burst=4)]
    assert not await here.wait(limit)
    assert [await rates.spare(limit) for rates in (there, here, there)] == [True, False, False]


async def test_one_replica_polls_a_bot_and_another_takes_over(site, other, telegram):
    api = telegram.server
    await site.publish(greeting=False)
    await telegram.connect(site, mode="polling")
    await api.until(lambda: api.calls["getUpdates"])
    await api.until(lambda: len(api.calls["getMyCommands"]) == 2)  # The other has found the channel by itself.
    api.queue(telegram.update(1, "one"))
    await telegram.read(1)
    assert len(api.calls["deleteWebhook"]) == 1  # Each poller begins with it.
    await site.stop()
    api.queue(telegram.update(1, "two"))
    assert await telegram.read(1, 2) == ["You said: one", "You said: two"]


async def test_a_poller_takes_nothing_under_settings_that_another_replica_has_changed(site, other, telegram):
    await site.publish(greeting=False)
    await site.publish("second", greeting=False)
    await telegram.connect(site, mode="polling")
    await telegram.server.until(lambda: len(telegram.server.calls["getUpdates"]) > 1)
    await telegram.connect(other, mode="polling", agent="second")
    telegram.server.queue(telegram.update(1, "hi"))
    await telegram.read(1)
    assert (len(await site.sessions()), len(await site.sessions("second"))) == (0, 1)


async def test_a_takeover_removes_the_preview_on_another_replica(site, other, model, telegram):
    await site.publish(greeting=False)
    await telegram.connect(site, previews=True)
    model.hold()
    await telegram.write(-5, "@Shop_Bot hi")
    await (await model.next()).say("A first thought that is long enough to be shown.")
    await telegram.read(-5)
    ok(await other.admin.post(f"/api/sessions/{(await site.sessions())[0]['id']}/takeover", json={}))
    await telegram.server.until(lambda: not any("thought" in text for text in telegram.texts(-5)))


@either_way
async def test_a_groups_album_is_one_turn_whichever_replicas_get_its_photos(site, other, model, telegram):
    await site.publish(greeting=False)
    await telegram.connect(site)
    with turns_held():
        for replica, fields in ((other, {}), (site, {"caption": "@Shop_Bot which one?"}), (other, {})):
            telegram.http = replica.client()
            await telegram.write(-5, photo=[telegram.upload(b"photo", width=9, height=9)], media_group_id="a", **fields)
    await telegram.read(-5)
    assert (len(await telegram.stored("user")), len(model.exchanges)) == (3, 1)


@pytest.mark.parametrize("driver", [LiveChat])
async def test_one_replica_catches_up_and_a_new_bot_is_known_to_all(line, api, site, model, settings):
    async with Site(model, **settings, public_url=site.url).running() as other:
        await a_round(other)
        channels = [await replica.app.channels.require("line") for replica in (site, other)]
        await a_round(site)
        await asyncio.gather(*(channel.stop_listening() for channel in channels))
        line.event(1, "one")
        api.calls.clear()
        await site.app.engine.store.write(catch_ups.ask, "line")
        await asyncio.gather(*(channel._catch_up._round() for channel in channels))
        assert await line.read(1) == ["You said: one"]
        assert api.calls.count("list_chats") == 1

        api.bots.clear()
        api.bot_tokens.clear()
        await channels[1].adapter.check()
        await line.say(2, "two")
        assert await line.read(2) == ["You said: two"]


async def test_a_caller_of_a_leaving_replica_gets_its_reply_from_one_that_stays(site, other, model, monkeypatch):
    lengths = [0, WAIT_SECONDS]  # The turn gets no time to finish here, and its caller all that it needs.
    monkeypatch.setattr(runner, "wait_while", lambda until, _: wait_while(until, lengths.pop(0) if lengths else 0))
    agent = await site.agent()
    model.hold()
    stream = await agent.stream("hi")
    await (await model.next()).say("Cut off")
    stopping = asyncio.create_task(site.stop())
    await (await model.next()).reply("Whole.")
    assert (await stream.rest()).data["text"] == stream.text == "Whole."
    await stopping


async def test_without_redis_live_text_pauses_and_replies_arrive(model, settings):
    with Redis() as redis:
        settings = {**settings, "redis_url": redis.url}
        async with Site(model, **settings).running() as site, Site(model, **settings).running() as other:

            async def connected():
                return site.app.engine.relay.connected and other.app.engine.relay.connected

            agent = await site.agent()
            model.hold()
            await agent.send("one")
            step, watcher = await model.next(), await through(other, agent).events()
            redis.stop()
            await step.reply("First.")
            assert (await watcher.next("reply")).data["text"] == "First."
            here, step = await agent.stream("two"), await model.next()
            await step.say("Missed, ")
            await here.next("delta")
            redis.start()
            await until(connected)
            await step.say("and seen.")
            while watcher.text != "Missed, and seen.":
                await watcher.next()


async def test_replicas_that_start_together_migrate_once(model, settings, postgres):
    settings = {**settings, "database_url": await postgres.new_database(migrated=False)}
    sites = [Site(model, **settings) for _ in range(3)]
    await asyncio.gather(*(site.start() for site in sites))
    try:
        assert await through(sites[2], await sites[0].agent()).ask("hi") == "You said: hi"
    finally:
        await asyncio.gather(*(site.stop() for site in sites))
        await asyncio.gather(*(client.aclose() for site in sites for client in site._clients))


async def test_a_bad_redis_url_is_named_and_not_quoted(model, settings):
    with pytest.raises(StartError, match="STELLWERK_REDIS_URL") as error:
        async with Site(model, **{**settings, "redis_url": "http://:hunter2@127.0.0.1"}).running():
            pass
    assert "hunter2" not in str(error.value)
