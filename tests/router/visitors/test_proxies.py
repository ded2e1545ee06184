"""Visitors behind a proxy."""

import pytest

from tests.site import ok, refused
from tests.visitors import Visitor, widget

HTTPS = {"public_url": "https://agent.example.com"}


@pytest.fixture
def given():
    return {}


@pytest.fixture
def settings(settings, given):
    return settings | given


@pytest.fixture
async def channel(site):
    await site.publish()
    return await widget(site, address_messages_per_day=1)


async def post(site, channel, forwarded=None):
    return await Visitor(site, channel).post("hi", {"X-Forwarded-For": forwarded} if forwarded else None)


async def problem(site):
    return ok(await site.admin.get("/api/channels/site"))["problem"]


@pytest.mark.parametrize("given", [{**HTTPS, "trusted_proxies": "127.0.0.1"}])
async def test_a_listed_proxy_tells_visitors_apart(site, channel):
    ok(await post(site, channel, "192.0.2.1"))
    ok(await post(site, channel, "192.168.1.7:4711"))
    refused(await post(site, channel, "10.0.0.9, 192.0.2.1"), 429, "budget_spent")
    assert await problem(site) is None
    assert ok(await site.admin.post("/api/channels/site/check"))["ok"]


@pytest.mark.parametrize("given", [HTTPS])
async def test_a_visitor_cannot_choose_an_address_through_a_proxy_that_passes_the_header_on(site, channel):
    ok(await post(site, channel, "192.0.2.1"))
    refused(await post(site, channel, "192.0.2.2"), 429, "budget_spent")


@pytest.mark.parametrize(
    ("given", "forwarded", "named"),
    [({}, "192.0.2.1", "127.0.0.1"), ({"trusted_proxies": "127.0.0.1"}, "192.0.2.1, 10.0.0.5", "10.0.0.5")],
)
async def test_an_unlisted_proxy_is_named_at_the_first_message(site, channel, receiver, caplog, forwarded, named):
    ok(await site.admin.put("/api/alerts/team", json={"url": receiver.url}))
    ok(await post(site, channel, forwarded))
    said = await problem(site)
    assert f"proxy at {named} that is not in the setting trusted_proxies" in said
    assert said in caplog.text
    checked = ok(await site.admin.post("/api/channels/site/check"))
    assert (checked["ok"], checked["detail"]) == (False, said)

    alerts = site.app.alerts
    for step in (alerts.look, alerts.look, alerts.post):
        await step()
    (posted,) = await receiver.received(1)
    assert said in str(posted.json)


async def test_a_proxy_without_the_header_is_named_at_the_limit(site, channel):
    ok(await post(site, channel))
    assert await problem(site) is None
    refused(await post(site, channel), 429, "budget_spent")
    assert "sends no X-Forwarded-For" in await problem(site)


@pytest.mark.parametrize("given", [HTTPS])
async def test_a_check_needs_no_visitor_to_find_that_no_proxy_is_listed(site, channel):
    assert "trusted_proxies is empty" in ok(await site.admin.post("/api/channels/site/check"))["detail"]
