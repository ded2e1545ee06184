import re

import pytest

from router.accounts.members import Access
from router.api import all_endpoints
from router.http.access import COOKIE
from tests.accounts import PASSWORD, browser, member, with_token
from tests.channels.platforms.telegram import Telegram
from tests.site import ok, refused
from tests.visitors import share, widget

ROLES = {
    "staff": {"desk", "chat"},
    "editor": {"desk", "chat", "read", "edit", "publish"},
    "owner": {"desk", "chat", "read", "edit", "publish", "own"},
}
GUARDED = [endpoint for endpoint in all_endpoints() if endpoint.access is not Access.PUBLIC]
ALSO_NEEDS = {"POST /api/contacts/{id}/export": ["desk"]}
FOR_ANYONE = {
    *("/", "/assets/{filename}", "/app-sandbox", "/openapi.json", "/healthz", "/livez"),
    *("/api/sign-in", "/api/sign-out", "/api/join", "/api/join/check", "/mcp-sign-in/{issuer_hash}"),
    *("/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-authorization-server"),
    *("/oauth/register", "/oauth/authorize", "/s/{code}", "/s/{code}/unlock"),
    *("/widget.js", "/widget/{name}", "/widget/{name}/look", "/widget/{name}/expected"),
}


async def walk(client, rights, refusal=403):
    """Call every guarded route, on things that do not exist."""
    for endpoint in GUARDED:
        path = re.sub(r"\{\w+(:\w+)?\}", "404", endpoint.path)
        response = await client.send(client.build_request(endpoint.method, path, content=b"?"), stream=True)
        await response.aclose()
        route, status = f"{endpoint.method} {endpoint.path}", response.status_code
        if {endpoint.access.value, *ALSO_NEEDS.get(route, ())} <= rights:
            assert status not in (401, 403, 500), route
        else:
            assert status == (401 if "key" in (*rights, endpoint.access.value) else refusal), route


@pytest.mark.parametrize("role", ROLES)
async def test_each_role_is_held_to_its_rights_on_every_route(site, role):
    await walk(await member(site, role), ROLES[role] | {"member", "signed_in"})


async def test_each_scope_is_held_to_its_right_on_every_route(site):
    owner = await member(site, "owner")
    for scope in ROLES["owner"]:
        await walk(await with_token(site, owner, scope), {scope, "member"})


async def test_strangers_agent_keys_and_the_owner_token_are_held_to_their_rights(site):
    await walk(site.client(), set(), 401)
    await walk(site.client("swp_guessed"), set(), 401)
    await walk((await site.agent()).http, {"key"})
    await walk(site.admin, ROLES["owner"] | {"member"})


async def test_each_other_route_checks_for_itself_and_refuses_a_stranger(site):
    telegram, stranger = Telegram(), site.client()
    bodies = {"messages": {"text": "hi"}, "404": {"rating": "up"}, "seen": {"ids": []}, "sign-in": {"visitor": "v"}}
    await site.publish()
    async with telegram.server:
        await telegram.connect(site), await share(site), await widget(site)
        for endpoint in all_endpoints():
            if endpoint.access is Access.PUBLIC and endpoint.path not in FOR_ANYONE:
                for name in ["link", "site"] if endpoint.path.startswith("/visitor/") else ["line"]:
                    path = re.sub(r"\{\w+\}", "404", endpoint.path.replace("{name}", name))
                    query = {"events": {"session": "s"}, "files": {"name": "a.png"}}.get(last := path.split("/")[-1])
                    body = bodies.get(last, {}) if endpoint.method != "GET" else None
                    response = await stranger.request(endpoint.method, path, params=query, json=body)
                    assert response.status_code in (401, 403, 404), (path, response.text)
                    assert response.status_code != 404 or name == "link"  # A link without its code does not exist.


def test_the_admin_api_is_open_only_for_signing_in_and_reading_changes_nothing():
    admin = [endpoint for endpoint in all_endpoints() if endpoint.path.startswith("/api/")]
    public = {endpoint.path for endpoint in admin if endpoint.access is Access.PUBLIC}
    assert public == {"/api/sign-in", "/api/sign-out", "/api/join", "/api/join/check"}
    assert not [e.path for e in admin if e.access in (Access.READ, Access.MEMBER) and e.method != "GET" and e.audited]


@pytest.mark.both_stores
async def test_a_token_never_exceeds_todays_role(site):
    editor = await member(site, "editor")
    assert "role 'editor'" in refused(
        await editor.post("/api/me/tokens", json={"label": "x", "scopes": ["own"]}), 403, "forbidden"
    )
    script = await with_token(site, editor, "read", "desk")
    ok(await script.get("/api/agents"))
    assert ok(await editor.get("/api/me/tokens"))["tokens"][0]["used_at"]

    ok(await site.admin.put("/api/accounts/editor@example.com/role", json={"role": "staff"}))
    refused(await script.get("/api/agents"), 403, "forbidden")
    ok(await script.get("/api/sessions"))

    ok(await site.admin.delete("/api/accounts/editor@example.com"))
    refused(await script.get("/api/sessions"), 401, "unauthorized")
    refused(await editor.get("/api/me"), 401, "unauthorized")


async def test_only_its_account_revokes_a_token(site):
    ada, bob = await member(site, "staff", "ada"), await member(site, "owner", "bob")
    script = await with_token(site, ada, "desk")
    [token] = ok(await ada.get("/api/me/tokens"))["tokens"]
    refused(await bob.delete(f"/api/me/tokens/{token['id']}"), 404, "not_found")
    ok(await script.get("/api/me"))
    ok(await ada.delete(f"/api/me/tokens/{token['id']}"))
    refused(await script.get("/api/me"), 401, "unauthorized")


async def test_a_token_is_no_cookie_and_a_cookie_no_token(site):
    owner = await member(site, "owner")
    token = ok(await owner.post("/api/me/tokens", json={"label": "x", "scopes": ["read"]}))["token"]
    refused(await site.client().get("/api/me", headers={"Cookie": f"{COOKIE}={token}"}), 401, "unauthorized")
    refused(await site.client(owner.cookies[COOKIE]).get("/api/me"), 401, "unauthorized")


async def test_another_site_cannot_use_the_cookie_or_sign_someone_in(site):
    owner = await member(site, "owner")
    credentials = {"email": "owner@example.com", "password": PASSWORD}
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Origin": site.url},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        refused(await owner.put("/api/me", json={"name": "X"}, headers=headers), 403, "cross_site")
        refused(await browser(site).post("/api/sign-in", json=credentials, headers=headers), 403, "cross_site")
    for headers in ({"Sec-Fetch-Site": "same-origin"}, {"Origin": site.url}):
        ok(await owner.put("/api/me", json={"name": "Ada"}, headers=headers))


async def test_an_open_stream_ends_when_its_reader_is_removed(site, monkeypatch):
    monkeypatch.setattr("router.http.access_recheck.RECHECK_SECONDS", 0.01)
    agent, script = await site.agent(), await with_token(site, await member(site, "staff"), "desk")
    await agent.ask("one")
    events = await script.events("GET", f"/api/sessions/{(await site.sessions())[0]['id']}/events")
    await agent.ask("two")
    assert (await events.next("reply")).data["text"] == "You said: two"
    ok(await site.admin.delete("/api/accounts/staff@example.com"))
    assert await events.next("reply") is None
