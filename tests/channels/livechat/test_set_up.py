import time

import pytest

from channels.livechat import api as livechat_api
from tests.channels.admin import check
from tests.command_line import CommandLine
from tests.site import ok, refused
from tests.standins.livechat import CLIENT


async def save(site, platform, name="line", **settings):
    """Without waiting for a set-up that may fail."""
    channel = {"kind": "livechat", "agent": "shop", **platform.settings(), **settings}
    return await site.admin.put(f"/api/channels/{name}", json=channel)


async def test_one_command_sets_up_the_bot_and_a_second_makes_no_other(line, site, api, tmp_path):
    await site.admin.delete("/api/channels/line")
    api.bots.clear()
    fields = [f"{name}={value}" for name, value in line.settings().items() if name != "webhook_secret"]
    cli = CommandLine(tmp_path, site)
    assert "accepts chats" in await cli.ok("channel", "add", "livechat", "web", "--agent", "shop", *fields)
    webhooks = list(api.webhooks)
    await cli.ok(
        "channel", "add", "livechat", "web", "--agent", "shop", "--replace", *fields, "bot_name=Otto", "groups=1,2"
    )

    assert len(api.bots) == 1
    assert api.webhooks == webhooks
    assert (api.bot["name"], api.bot["status"], api.bot["max_chats_count"]) == ("Otto", "accepting_chats", 500)
    assert api.bot["groups"] == [{"id": 1, "priority": "first"}, {"id": 2, "priority": "first"}]
    chat = api.chat(1)
    await api.emit("incoming_event", chat, **chat.add(chat.customer, text="hello"))
    assert await line.read(1) == ["You said: hello"]


def accepting_bot(api, name, app=CLIENT):
    bot = api.bots[api.create_bot(None, name, app)["id"]]
    bot["status"] = "accepting_chats"
    return bot


async def test_starts_and_checks_make_no_second_bot_and_adopt_none_of_another_app(platform, site, api):
    foreign = accepting_bot(api, "AI assistant", "another-app")
    before = dict(foreign)
    await site.publish()
    await platform.connect(site)
    await site.restart()
    assert (await check(site))["ok"]
    assert (len(api.bots), foreign) == (2, before)


@pytest.mark.parametrize("app_is_shared", [False, True])
async def test_the_doubles_of_0_1_0_go_offline_and_their_chats_are_answered(line, site, api, app_is_shared):
    ok(await save(site, line, "second", bot_name="Otto"))
    assert (await check(site, "second"))["ok"]
    ours, otto = api.bots.values()
    double, renamed = accepting_bot(api, "AI assistant"), accepting_bot(api, "Its former name")
    foreign = accepting_bot(api, "AI assistant", "another-app")
    if app_is_shared:
        hook = {"url": "https://example.com", "action": "chat_deactivated", "secret_key": "s", "type": "bot"}
        api.register_webhook(None, **hook, owner_client_id=CLIENT)
    channel = await site.app.channels.require("line")
    await channel.keep({"bot_id": ours["id"], "bot_secret": ours["secret"]})  # All that 0.1.0 kept.
    await site.stop()
    for number, agents in enumerate([[double["id"]], [foreign["id"]], [double["id"], "grace@example.com"]], 1):
        api.chat(number).agents = dict.fromkeys(agents, "all")
        line.event(number, "Is anybody there?")
    await site.start()

    assert await line.read(1) == ["You said: Is anybody there?"]
    assert (await check(site))["ok"] and (await check(site, "second"))["ok"]
    offline = [bot for bot in api.bots.values() if bot["status"] == "offline"]
    assert offline == ([double] if app_is_shared else [double, renamed])
    assert otto["status"] == "accepting_chats"
    assert (api.calls.count("transfer_chat"), len(await site.sessions())) == (1, 1)


async def test_a_new_address_or_secret_replaces_the_webhooks(line, site, api):
    count = len(api.webhooks)
    site.settings["public_url"] = f"{site.url}/moved"
    await site.restart()
    await line.connect(site, webhook_secret="another-secret-0123456789")

    assert (await check(site))["ok"]
    wanted = (f"{site.url}/moved/hooks/line", "another-secret-0123456789")
    assert [(webhook["url"], webhook["secret_key"]) for webhook in api.webhooks] == [wanted] * count


async def test_the_bot_takes_no_chats_while_the_server_is_down(line, site, api):
    await site.stop()
    assert api.bot["status"] == "not_accepting_chats"
    await site.start()
    await api.until(lambda: api.bot["status"] == "accepting_chats")


async def test_deleting_retires_the_bot_and_adding_again_brings_it_back(line, site, api):
    await site.admin.delete("/api/channels/line")
    assert (api.bot["status"], api.webhooks) == ("offline", [])

    await line.connect(site)
    await line.say(1, "hello")
    assert await line.read(1) == ["You said: hello"]
    assert len(api.bots) == 1


async def test_two_channels_of_one_app_each_need_their_own_bot(line, site, api):
    ok(await save(site, line, "second"))
    assert "Choose another bot_name" in (await check(site, "second"))["detail"]
    ok(await save(site, line, "second", bot_name="Otto"))
    assert (await check(site, "second"))["ok"]

    chat = api.chat(1)
    await api.emit("incoming_event", chat, **chat.add(chat.customer, text="hello"))
    assert [session["channel"] for session in await site.sessions()] == ["line"]


async def test_a_check_mends_a_bot_that_was_deleted_or_lost_its_secret(line, site, api):
    for damage in (api.bots.clear, lambda: api.bot.update(secret="reset by someone")):
        damage()
        api.bot_tokens.clear()
        assert (await check(site))["ok"]
        assert (len(api.bots), api.bot["status"], len(api.webhooks)) == (1, "accepting_chats", 5)


async def test_a_check_says_what_to_do(line, site, api):
    api.has_scopes = False
    assert "agents-bot--all:rw" in (await check(site))["detail"]
    api.has_scopes = True
    for wrong in ("access_token", "organization_id"):
        ok(await save(site, line, **{wrong: "wrong-value"}))
        result = await check(site)
        assert not result["ok"]
        assert wrong in result["detail"]


async def test_no_bot_is_made_without_a_public_url_or_a_token(platform, site, api):
    await site.publish()
    assert "access_token" in refused(await save(site, platform, access_token=None), 422, "invalid_request")
    assert ok(await save(site, platform))["previews"] is False
    assert "STELLWERK_PUBLIC_URL" in (await check(site))["detail"]
    assert not api.bots


async def test_the_bot_token_is_kept_and_renewed_when_refused(line, api):
    api.calls.clear()
    await line.say(1, "one")
    await line.read(1)
    assert api.calls == ["send_event"]

    api.bot_tokens.clear()
    for chat in (2, 3, 4):
        await line.say(chat, "two")
    assert [await line.read(chat) for chat in (2, 3, 4)] == [["You said: two"]] * 3
    assert api.calls.count("issue_bot_token") == 1


async def test_the_bot_token_is_renewed_before_it_expires(line, api, monkeypatch):
    class Later:
        @staticmethod
        def time():
            return time.time() + 23 * 3600

    monkeypatch.setattr(livechat_api, "time", Later)
    api.calls.clear()
    await line.say(1, "one")
    await line.read(1)
    assert api.calls == ["issue_bot_token", "send_event"]


async def test_calls_go_to_the_region_that_livechat_names(line, api):
    api.region = "fra"
    await line.say(1, "hello")
    assert await line.delivery("sent", "failed") == {"status": "sent"}
