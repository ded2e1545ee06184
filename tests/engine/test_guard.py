"""The outbound guard. Addresses are judged as values; only this file's own loopback servers are dialled."""

import socket

import aiohttp
import httpx
import httpx2
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import Invalid, StartError
from engine.guard import Guard, is_public, never_sent
from tests.site import ok, refused
from tests.standins.receiver import Receiver

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.255.254 169.254.169.254 168.63.129.16 172.16.0.1 192.0.0.9
    192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 233.1.1.1 240.0.0.1 255.255.255.255
    :: ::1 ::8.8.8.8 fc00::1 fd00:ec2::254 fe80::1%eth0 fec0::1 ff0e::1 2001::1 2001:db8::1
"""

WRONG_URLS = {
    "must begin with https://": ["", "example.com/v1", "ftp://example.com", "file:///etc/hosts", "https://"],
    "plain HTTP": ["http://example.com", "http://llm.example.com:8080"],
    "IP address": [
        "https://8.8.8.8",
        "https://[::1]",
        "https://2130706433",
        "https://0x7f.0x1",
        "https://127.1.",
        "https://127。0。0。1",
        "http://10.0.0.5:81",
    ],
    "not a public name": [
        "https://LOCALHOST",
        "https://a.localhost.",
        "https://intranet",
        "https://a..example.com",
        f"https://{'a' * 64}.example.com",
    ],
    "user name or password": ["https://me:secret@example.com", "http://ollama@example.com"],
    "spaces or control": ["https://example.com/a b", "https://example.com/\r\nX: y"],
    "not valid": ["https://example.com:99999", "https://example.com:port", "https://[::1"],
}


@pytest.fixture
async def server():
    async with Receiver() as server:
        yield server


@pytest.fixture
async def other():
    async with Receiver() as server:
        yield server


@pytest.fixture
async def guard(server):
    guard = Guard([f"127.0.0.1:{server.port}", "ollama", "10.0.0.5:80", "fd00::5"])
    yield guard
    await guard.close()


@pytest.fixture(params=["client", "client2"])
def new_client(request, guard):
    return getattr(guard, request.param)


@pytest.fixture
def names_lead_to_loopback(monkeypatch):
    async def resolve(self, host, port=0, family=0):
        return [{"hostname": host, "host": "127.0.0.1", "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    monkeypatch.setattr(aiohttp.resolver.DefaultResolver, "resolve", resolve)


def test_only_public_addresses_count_as_public():
    assert [address for address in NOT_PUBLIC.split() if is_public(address)] == []
    assert all(map(is_public, ["1.1.1.1", "172.32.0.1", "100.128.0.1", "2606:4700::1111"]))


@given(st.ip_addresses(v=4))
def test_no_ipv6_wrapping_of_an_ipv4_address_is_public(address):
    high, low = divmod(int(address), 65536)
    assert not any(map(is_public, [f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{high:x}:{low:x}::1"]))


async def test_a_url_of_the_wrong_form_is_refused_with_its_fault(guard):
    for fault, urls in WRONG_URLS.items():
        for url in urls:
            with pytest.raises(Invalid, match=fault):
                guard.check(url)
    for url in ("https://example.com", "HTTPS://Example.COM.:8443/v1?a=b", "https://bücher.example", "https://3.xyz"):
        assert guard.check(url) is False


async def test_listed_hosts_are_private_only_for_configured_urls(guard):
    for url in ("http://ollama:11434/v1", "https://OLLAMA", "http://10.0.0.5", "http://[fd00::5]:1"):
        assert guard.check(url) is True
        with pytest.raises(Invalid, match="STELLWERK_PRIVATE_HOSTS does not apply"):
            guard.check(url, trusted=False)


@pytest.mark.parametrize("entry", ["http://ollama", "10.0.0.0/8", "*.internal", "ollama:port"])
async def test_a_wrong_private_host_stops_the_start(entry):
    with pytest.raises(StartError, match="STELLWERK_PRIVATE_HOSTS"):
        Guard([entry])


async def test_a_name_that_leads_to_loopback_is_not_dialled(new_client, server, names_lead_to_loopback):
    async with new_client() as client:
        with pytest.raises((httpx.ConnectError, httpx2.ConnectError), match="STELLWERK_PRIVATE_HOSTS") as caught:
            await client.get(f"https://shop.example:{server.port}/")
        assert never_sent(caught.value)
        assert (await client.get(f"http://ollama:{server.port}/listed")).status_code == 200
    assert [request.path for request in server.requests] == ["/listed"]


async def test_an_open_connection_does_not_serve_an_untrusted_url(new_client, server):
    async with new_client() as configured, new_client(trusted=False) as untrusted:
        await configured.get(server.url)
        with pytest.raises(Invalid):
            await untrusted.get(server.url)
    assert len(server.requests) == 1


async def test_each_redirect_is_checked(new_client, guard, server, other):
    server.plans = [web.Response(status=307, headers={"Location": other.url}) for _ in range(2)]
    async with new_client(follow_redirects=True) as client:
        with pytest.raises(Invalid, match="STELLWERK_PRIVATE_HOSTS"):
            await client.get(server.url)
    with pytest.raises(Invalid, match="STELLWERK_PRIVATE_HOSTS"):
        await guard.session(server.url).get(server.url)
    assert (len(server.requests), other.requests) == (2, [])


async def test_clients_share_neither_cookies_nor_their_end(new_client, guard, server, names_lead_to_loopback):
    url = f"http://ollama:{server.port}/"
    server.plans = [web.Response(headers={"Set-Cookie": "who=first"}) for _ in range(4)]
    async with new_client() as second:
        async with new_client() as first:
            await first.get(url)
        await second.get(url)
    for _ in range(2):
        (await guard.session(url).get(url)).release()
    assert [request.headers.get("Cookie") for request in server.requests] == [None] * 4


async def test_a_request_that_was_read_and_dropped_may_have_been_sent(guard, server):
    server.plans = ["drop"]
    async with guard.client() as client:
        with pytest.raises(httpx.TransportError) as caught:
            await client.post(server.url, content=b"order")
    assert not never_sent(caught.value)
    assert len(server.requests) == 1


async def test_every_url_is_checked_when_it_is_saved(site):
    await site.save()
    for method, path, body in (
        ("PUT", "/api/profiles/p", {"base_url": "http://localhost:1/v1", "model": "m"}),
        ("PUT", "/api/mcp-servers/s", {"url": "https://127.0.0.2/mcp"}),
        ("POST", "/api/agents/shop/keys", {"webhook_url": "http://shop.example/hook"}),
    ):
        response = await site.admin.request(method, path, json=body)
        assert "STELLWERK_PRIVATE_HOSTS=" in refused(response, 422, "url_not_allowed")


async def test_a_host_that_is_no_longer_listed_is_no_longer_called(site, model):
    agent = await site.agent()
    site.settings["private_hosts"] = ""
    await site.restart()
    refused(await agent.post("hello"), 502, "model_failed")
    assert "STELLWERK_PRIVATE_HOSTS" in ok(await site.admin.post("/api/profiles/main/test"))["detail"]
    assert not model.exchanges


async def test_a_profile_whose_name_leads_to_loopback_is_not_called(site, model, names_lead_to_loopback):
    await site.profile(base_url=f"https://llm.example:{model.port}/v1")
    trial = ok(await site.admin.post("/api/profiles/main/test"))
    assert not trial["ok"] and "127.0.0.1, which is not public" in trial["detail"]
