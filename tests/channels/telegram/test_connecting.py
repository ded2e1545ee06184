"""Polling, webhooks, and what the operator is told."""

import pytest

from engine.errors import Unavailable
from router.routing.problems import Problems
from tests.channels.admin import check, problem
from tests.channels.platforms import Hook
from tests.channels.platforms.telegram import HEADER
from tests.site import ok, refused, until
from tests.standins.telegram import Refusal


@pytest.fixture
async def polling(platform, api, site):
    api.webhook = {"url": "https://earlier.example/hook"}
    await site.publish(greeting=False)
    await platform.connect(site, mode="polling")
    return platform


async def test_polling_answers_and_passes_an_update_that_it_cannot_read(polling, api, site):
    api.queue({"update_id": 1, "message": {"chat": 5}}, polling.update(1, "hello"))
    assert await polling.read(1) == ["You said: hello"]
    await api.until(lambda: not api.updates)
    assert "t.me/Shop_Bot is connected by polling" in (await check(site))["detail"]


async def test_old_updates_that_come_again_after_a_restart_get_one_reply_each(polling, api, site, model):
    old = [polling.update(chat, "hello") for chat in (1, 2)]
    api.queue(*old)
    await polling.read(1), await polling.read(2)
    await site.stop()
    api.updates = [*old, polling.update(3, "hello")]
    await site.start()
    await polling.read(3)
    assert [len(polling.texts(chat)) for chat in (1, 2, 3)] == [1, 1, 1]
    assert len(await polling.stored("user")) == len(model.exchanges) == 3


async def test_an_update_is_not_acknowledged_until_it_is_stored(polling, api, site, monkeypatch):
    async def full_disk(*_):
        raise Unavailable("unavailable", "The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(site.app.engine, "receive_transaction", full_disk)
        api.queue(polling.update(1, "hello"))
        assert await until(lambda: problem(site)) == "The disk is full."
    assert await polling.read(1) == ["You said: hello"]


async def test_an_update_id_that_comes_round_again_is_a_new_message(line):
    for text in ("one", "two"):
        await line.post_update({**line.update(1, text), "update_id": 5})
        await line.delivery("sent")
    assert line.texts(1) == ["You said: one", "You said: two"]


async def test_a_second_poller_is_reported_until_it_is_gone(polling, api, site):
    await api.until(lambda: len(api.calls["getUpdates"]) == 2)
    api.faults["getUpdates", None] = [Refusal(409, "Conflict: terminated by other getUpdates request")] * 100
    api.queue(polling.update(1, "one"))
    assert "Another program" in await until(lambda: problem(site))
    api.faults.clear()
    api.queue(polling.update(2, "two"))
    await polling.read(2)
    assert await problem(site) is None


async def test_with_a_public_url_the_webhook_is_registered_and_removed(platform, api, site):
    site.settings["public_url"] = "https://bots.example"
    await site.restart()
    await site.publish(greeting=False)
    await platform.connect(site, webhook_secret=None)
    assert (await check(site))["ok"]
    assert [hook["url"] for hook in api.calls["setWebhook"]] == ["https://bots.example/hooks/line"]

    ok(await platform.post(Hook(platform.event(1, "hello"), {HEADER: api.webhook["secret_token"]})))
    assert await platform.read(1) == ["You said: hello"]
    api.webhook_info = {"pending_update_count": 3, "last_error_date": 2**40, "last_error_message": "Connection refused"}
    assert "cannot deliver to the webhook: Connection refused" in (await check(site))["detail"]

    await site.admin.delete("/api/channels/line")
    assert not api.webhook


async def test_without_a_public_url_the_webhook_is_the_operators(line, api, site):
    waiting = await check(site)
    assert waiting["ok"] and "until you call setWebhook" in waiting["detail"]
    api.webhook = {"url": "https://proxy.example/telegram"}
    assert "is connected by webhook" in (await check(site))["detail"]
    await line.connect(site, webhook_secret=None)
    hopeless = await check(site)
    assert not hopeless["ok"] and "STELLWERK_PUBLIC_URL" in hopeless["detail"]
    await site.admin.delete("/api/channels/line")
    assert not api.calls["setWebhook"] and not api.calls["deleteWebhook"]


async def test_a_wrong_token_is_named_as_the_cause(line, site):
    await line.connect(site, bot_token="1:wrong")
    assert "@BotFather" in await until(lambda: problem(site))
    refusal = {"ok": False, "accepted": False, "state": "needs_attention"}
    assert await check(site) == {**refusal, "detail": await problem(site)}


async def test_a_check_does_not_wait_out_the_listeners_pause(platform, api, site, monkeypatch):
    pause = Problems.pause
    monkeypatch.setattr(Problems, "pause", lambda problems, source, _: pause(problems, source, 3600))
    monkeypatch.setattr("router.routing.problems.RETRY_SECONDS", 3600)
    await site.publish()
    await platform.connect(site, mode="polling", bot_token="1:later")
    await until(lambda: problem(site))
    api.token = "1:later"
    assert (await check(site))["ok"]
    assert await problem(site) is None


async def test_a_failed_check_is_repeated_until_it_passes(platform, api, site, monkeypatch):
    monkeypatch.setattr("router.routing.running_channel.RECHECK_SECONDS", 0.02)
    await site.publish()
    await platform.connect(site)
    token, api.token = api.token, "revoked"
    assert not (await check(site))["ok"]
    api.token = token

    async def is_well():
        return not await problem(site)

    await until(is_well)


async def test_the_command_menu_is_set_unless_the_operator_has_one(line, api, site):
    await api.until(lambda: len(api.commands) == 2)
    assert [entry["command"] for entry in api.commands["de"]] == ["new", "stop"]
    api.commands = own = {"": [{"command": "sale", "description": "Offers"}]}
    await line.connect(site, mode="polling")
    await api.until(lambda: api.calls["getUpdates"])
    assert len(own) == 1 and own[""][0]["command"] == "sale"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "bot_token"),
        ({"bot_token": "1:a/../b"}, "bot_token"),
        ({"bot_token": "1:a", "mode": "push"}, "mode"),
        ({"bot_token": "1:a", "webhook_secret": "no spaces"}, "webhook_secret"),
        ({"bot_token": "1:a", "api_url": ""}, "api_url"),
    ],
)
async def test_bad_settings_are_refused_by_name(site, api, fields, cause):
    await site.save()
    channel = {"kind": "telegram", "agent": "shop", "api_url": api.url, **fields}
    assert cause in refused(await site.admin.put("/api/channels/line", json=channel), 422, "invalid_request")
