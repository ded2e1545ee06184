import asyncio
import json

import pytest
import yaml
from aiohttp import web

from channels.slack.adapter import USEFUL_SCOPES
from engine.desk import intake
from tests.channels.admin import check, problem
from tests.channels.slack.conftest import disk_full
from tests.site import ROOT, ok, refused, until
from tests.standins.slack import Refusal, Slack


@pytest.fixture
async def listening(platform, api, site):
    """By Socket Mode alone."""
    await site.publish(greeting=False)
    await platform.connect(site, app_token=api.app_token, signing_secret=None)
    await api.until(lambda: api.sockets)
    return platform


async def report(site):
    return (await check(site))["detail"]


async def test_slacks_url_check_is_answered_only_if_signed(line):
    body = json.dumps({"type": "url_verification", "challenge": "3eZbrw"}).encode()
    assert ok(await line.post(line.signed(body))) == {"challenge": "3eZbrw"}
    assert (await line.post(line.forgeries(body)[0])).status_code == 401


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"signing_secret": "s"}, "bot_token"),
        ({"bot_token": "xoxb-1"}, "signing_secret for the Events API, or app_token"),
        ({"bot_token": "xapp-1", "app_token": "xoxb-1"}, "begins with xoxb-"),
        ({"bot_token": "xoxb-1", "app_token": "xoxb-1"}, "begins with xapp-"),
        ({"bot_token": "xoxb-1\r\nX: y", "signing_secret": "s"}, "bot_token"),
    ],
)
async def test_a_missing_or_mixed_up_credential_is_named(site, api, fields, cause):
    await site.publish()
    channel = {"kind": "slack", "agent": "shop", "api_url": api.url, **fields}
    assert cause in refused(await site.admin.put("/api/channels/line", json=channel), 422, "invalid_request")


async def test_the_api_url_may_end_as_in_slacks_documentation(line, api, site):
    await line.connect(site, api_url=f"{api.url}/api/")
    await line.say(1, "hello")
    assert await line.read(1) == ["You said: hello"]


async def test_check_says_what_works_and_what_to_do(line, api, site):
    assert "Signed in to Acme as stellwerk. The Request URL" in await report(site)
    api.scopes.remove("files:read")
    assert "files:read is missing, for files" in await report(site)
    api.scopes.remove("chat:write")
    assert "lacks the scope chat:write" in await report(site)
    api.revoke()
    assert "token_revoked. Install the app again" in await report(site)


async def test_a_wrong_app_token_is_reported(line, site):
    await line.connect(site, app_token="xapp-1-wrong")
    assert "apps.connections.open with invalid_auth" in await until(lambda: problem(site))
    assert "apps.connections.open with invalid_auth" in await report(site)


async def test_an_uninstalled_app_is_reported_and_a_slow_start_does_not_clear_that(platform, api, site):
    api.next_call("auth.test", signed_in := asyncio.Event())
    await site.publish()
    await platform.connect(site)
    await platform.deliver(platform.body({"type": "app_uninstalled"}))
    signed_in.set()
    await (await site.app.channels.require("line"))._listener
    assert "Install the app again" in await problem(site)


async def test_a_start_that_works_at_last_clears_its_report(platform, api, site):
    api.next_call("auth.test", Refusal("internal_error"))
    api.next_call("auth.test", signed_in := asyncio.Event())
    await site.publish()
    await platform.connect(site)
    assert "internal_error" in await until(lambda: problem(site))
    signed_in.set()
    await (await site.app.channels.require("line"))._listener
    assert await problem(site) is None


async def test_the_api_is_followed_to_no_other_server(line, api):
    async with Slack() as other:
        api.next_call("chat.postMessage", Refusal(None, 307, {"Location": f"{other.url}/api/chat.postMessage"}))
        await line.say(1, "hello")
        await line.delivery("failed")
        assert other.calls == []


async def test_without_a_signing_secret_no_webhook_is_taken(listening):
    assert (await listening.post(listening.signed(listening.event(1, "hello")))).status_code == 401


async def test_a_frame_is_acknowledged_only_after_the_commit(listening, api, site, monkeypatch, caplog):
    async def logged():
        return "The disk is full." in caplog.text

    body = listening.event(1, "hello")
    with monkeypatch.context() as patch:
        patch.setattr(intake, "receive", disk_full)
        await api.push(body)
        await until(logged)
    caplog.clear()
    again = await api.push(body)
    await api.until(lambda: again in api.acknowledged)
    assert api.acknowledged == {again}
    assert [message["text"] for message in await listening.stored("user")] == ["hello"]


async def test_an_announced_disconnect_leaves_no_gap(listening, api):
    [old] = api.sockets
    await old.send_str("not JSON")
    await old.send_json({"type": "disconnect", "reason": "warning"})
    await api.push(listening.event(1, "on the old one"))
    await api.until(lambda: len(api.sockets) == 2)
    await old.close()
    await api.push(listening.event(2, "on the new one"))
    assert [await listening.read(chat) for chat in (1, 2)] == [
        ["You said: on the old one"],
        ["You said: on the new one"],
    ]


async def test_a_dropped_connection_is_opened_again_and_closed_with_the_channel(listening, api, site):
    await api.sockets[0].close()
    await api.until(lambda: len(api.tickets) == 2 and api.sockets)
    await api.push(listening.event(1, "hello"))
    await listening.read(1)
    assert await problem(site) is None
    await site.admin.delete("/api/channels/line")
    await api.until(lambda: not api.sockets)


async def test_socket_mode_that_was_switched_off_is_reported(listening, api, site):
    api.next_call("apps.connections.open", asyncio.Event())  # A new connection would clear the report.
    await api.sockets[0].send_json({"type": "disconnect", "reason": "link_disabled"})
    assert "Socket Mode is off" in await until(lambda: problem(site))


async def test_the_socket_goes_to_no_private_host_but_the_configured_one(line, api, site):
    api.socket_url = f"ws://localhost:{api.port}/link"
    await line.connect(site, app_token=api.app_token)
    assert "STELLWERK_PRIVATE_HOSTS does not apply" in await until(lambda: problem(site))


async def test_the_socket_follows_no_redirect(line, api, site):
    async def redirect(_):
        raise web.HTTPFound(f"{api.url}/link?ticket={api.tickets[-1]}")

    other = Slack()
    other.app.router.add_get("/away", redirect)
    async with other:
        api.socket_url = f"ws://127.0.0.1:{other.port}/away"
        await line.connect(site, app_token=api.app_token)
        assert "It redirects" in await until(lambda: problem(site))
    assert not api.sockets


def test_the_manifest_asks_for_the_scopes_that_are_used():
    manifest = yaml.safe_load((ROOT / "config" / "slack-manifest.yaml").read_text())
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == {"chat:write", *USEFUL_SCOPES}
