"""The team hears of waiting contacts, broken channels and budgets."""

import asyncio
import json

import pytest
from aiohttp import web

from channels.api.webhooks import signature
from tests.accounts import member
from tests.people import call, latest_session, time_passes
from tests.site import Site, ok, refused, until
from tests.standins.base import StandIn

pytestmark = pytest.mark.usefixtures("obedient_model")

FETCH = call("hand_off", note="Private matter")


class Webhook(StandIn):
    def __init__(self):
        super().__init__()
        self.app.router.add_post("/token-in-path", self._post)
        self.down = False
        self.posts = []

    async def _post(self, request):
        if self.down:
            return web.Response(status=503, headers={"Retry-After": "1"})
        self.posts.append((request.headers, await request.read()))
        self.changed()
        return web.Response()

    async def target(self, site, **fields):
        return ok(await site.admin.put("/api/alerts/hook", json={"url": f"{self.url}/token-in-path", **fields}))

    async def all_so_far(self, site):
        """A test alert goes last, so when it has come, none is on its way."""
        await site.app.alerts.post()
        ok(await site.admin.post("/api/alerts/hook/test"))
        await self.until(lambda: self.posts and b'"test"' in self.posts[-1][1])
        return [json.loads(body) for _, body in self.posts[:-1]]


@pytest.fixture
async def hook():
    async with Webhook() as server:
        yield server


@pytest.mark.both_stores
async def test_a_waiting_contact_is_one_signed_alert_across_a_restart_and_replicas(
    site, hook, model, settings, store_kind
):
    agent, secret = await site.agent(handoff={}), (await hook.target(site))["secret"]
    hook.down = True
    ok(await agent.post(FETCH, user="ada"))
    await site.restart()
    if store_kind == "postgres":
        async with Site(model, **settings).running() as replica:
            await asyncio.gather(*(each.app.alerts.post() for each in (site, replica) * 3))
    hook.down = False
    [alert] = await hook.all_so_far(site)

    assert (alert["kind"], alert["agent"], alert["session_id"]) == ("waiting", "shop", await latest_session(site))
    headers, body = hook.posts[0]
    assert headers["Webhook-Signature"] == signature(secret, headers["Webhook-Id"], headers["Webhook-Timestamp"], body)
    assert b"Private" not in body
    listed = (await site.admin.get("/api/alerts")).text
    assert secret not in listed + str(await hook.target(site))
    assert "token-in-path" not in listed


async def test_a_claim_without_an_answer_raises_an_alert(site, hook):
    await hook.target(site)
    await (await site.agent()).ask("hello")
    ok(await (await member(site, "staff")).post(f"/api/sessions/{await latest_session(site)}/takeover"))
    await time_passes(site)
    texts = {alert["kind"]: alert["text"] for alert in await hook.all_so_far(site)}
    assert texts.keys() == {"waiting", "follow_up"} and "was taken over" in texts["waiting"]


async def test_alerts_reach_the_chats_that_want_them(site, telegram, slack):
    agent = await site.agent(handoff={})
    await telegram.connect(site, "tg")
    await slack.connect(site, "sl")
    telegram.update(-100, "The team's group")
    slack.event(9, "The team's chat")
    targets = {
        "a": {"channel": "tg", "chat": -100, "agents": ["bank"]},
        "b": {"channel": "tg", "chat": -100, "kinds": ["budget"]},
        "c": {"channel": "tg", "chat": -100},
        "d": {"channel": "sl", "chat": "D9"},
    }
    for name, target in targets.items():
        ok(await site.admin.put(f"/api/alerts/{name}", json=target))
    ok(await agent.post(FETCH))
    await site.app.alerts.post()
    assert await telegram.read(-100) == await slack.read(9) == ["A contact of shop on @api is waiting for a person."]
    assert [bool(each["delivery"]) for each in ok(await site.admin.get("/api/alerts"))["alerts"]] == [
        False,
        False,
        True,
        True,
    ]
    assert len(await site.sessions()) == 1

    for wrong in ({}, {"channel": "tg"}, {"channel": "sl", "chat": "#support"}, {"channel": "none", "chat": "1"}):
        refused(await site.admin.put("/api/alerts/e", json=wrong), 422, "invalid_request")


async def test_a_budget_and_a_broken_channel_are_reported_once(site, hook, telegram):
    await site.publish(greeting=False)
    await telegram.connect(site, daily_tokens=20)
    await hook.target(site)
    telegram.revoke()
    await telegram.say(1, "hello")

    async def broken():
        return ok(await site.admin.get("/api/channels/line"))["problem"]

    await until(broken)
    for _ in range(4):
        await site.app.alerts.look()
        await site.app.alerts.post()
    budget, channel = await hook.all_so_far(site)
    assert budget["text"] == "Today's budget of the channel line is nearly spent: 18 of 20 tokens."
    assert channel["text"].startswith("The channel line is broken: ")
