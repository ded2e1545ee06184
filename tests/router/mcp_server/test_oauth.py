"""OAuth for the clients of `/mcp`."""

from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import urlencode

import pytest
from mcp.client.oauth import AuthorizationFailedError, InMemoryOAuthStore, OAuthApp
from sqlalchemy import update

from engine.store.tables.oauth import oauth_grants
from router.mcp_server import grants
from tests.accounts import member
from tests.mcp_clients import connected, consent, http_client, refusal, use
from tests.site import ok, refused

BACK = "http://127.0.0.1:1/back/{issuer_hash}"
"""Never dialled: the tests read the redirect."""


def new_auth(site, **options):
    app = OAuthApp(
        "Desktop app", store=InMemoryOAuthStore(), redirect_uri=BACK, http_client_factory=http_client, **options
    )
    return app.auth(f"{site.url}/mcp", user_id="me")


async def granted(site, person, *scopes):
    auth = new_auth(site)
    back = await consent(person, (await auth.start_authorization(session_id="s")).url, *scopes)
    await auth.finish_authorization(back, session_id="s")
    return auth


async def status(site, token):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    return (await site.client(token).post("/mcp", json=ping, headers={"Accept": "application/json"})).status_code


@pytest.mark.both_stores
async def test_the_official_client_signs_in_renews_and_is_refused_what_its_scopes_lack(site):
    await site.save()
    auth = await granted(site, await member(site, "editor"), "read", "edit")
    first = await auth.get_tokens()
    async with connected(site, auth=auth) as client:
        await use(client, "edit_draft", agent="shop", changes={"persona": "By OAuth."})
        assert "'publish'" in await refusal(client, "publish", agent="shop")

        an_hour_ago = update(oauth_grants).values(issued_at=oauth_grants.c.issued_at - grants.ACCESS_SECONDS)
        await site.app.engine.store.write(lambda conn: conn.execute(an_hour_ago))
        assert await status(site, first.access_token) == 401
        assert (await use(client, "read_draft", agent="shop"))["draft"]["persona"] == "By OAuth."

    again = {"grant_type": "refresh_token", "refresh_token": first.refresh_token, "client_id": first.client.client_id}
    assert ok(await site.client().post("/oauth/token", data=again), 400)["error"] == "invalid_grant"
    refused(await site.client((await auth.get_tokens()).access_token).get("/api/agents"), 401, "unauthorized")
    assert ok(await site.admin.get("/api/audit"))["records"][0]["token"] == "Desktop app (127.0.0.1)"


async def test_a_client_that_knows_only_the_address_finds_its_way_in(site):
    person = await member(site, "staff")

    async def in_browser(auth, challenge):
        await auth.finish_authorization(await consent(person, (await auth.start_authorization(challenge)).url, "desk"))

    async with connected(site, auth=new_auth(site, authorization_handler=in_browser)) as client:
        assert await use(client, "list_sessions") == {"sessions": []}


async def test_a_grant_follows_todays_role_and_either_side_can_end_it(site):
    editor = await member(site, "editor")
    one, other = await granted(site, editor, "read", "desk"), await granted(site, editor, "desk")
    ok(await site.admin.put("/api/accounts/editor@example.com/role", json={"role": "staff"}))
    async with connected(site, auth=one) as client:
        assert "role 'staff'" in await refusal(client, "list_agents")
    values = [(await auth.get_tokens()).access_token for auth in (one, other)]
    assert [await status(site, value) for value in values] == [200, 200]

    ok(await editor.delete(f"/api/me/tokens/{ok(await editor.get('/api/me/tokens'))['tokens'][0]['id']}"))
    assert await other.delete_tokens()
    assert [await status(site, value) for value in values] == [401, 401]
    assert not ok(await editor.get("/api/me/tokens"))["tokens"]


async def test_only_a_signed_in_account_grants_and_only_its_own_rights(site):
    staff, auth = await member(site, "staff"), new_auth(site)
    url = (await auth.start_authorization(session_id="s")).url
    request = (await staff.get(url)).headers["location"].rpartition("/")[2]
    asked = ok(await staff.post("/api/me/grants/check", json={"request": request}))
    assert asked == {"client": "Desktop app", "destination": "127.0.0.1", "scopes": ["desk"]}
    refused(await staff.post("/api/me/grants", json={"request": request, "scopes": ["publish"]}), 403, "forbidden")
    refused(await staff.post("/api/me/grants", json={"request": request, "scopes": ["chat"]}), 422, "invalid_request")
    refused(await site.admin.post("/api/me/grants", json={"request": request, "scopes": ["desk"]}), 403, "forbidden")
    for wrong in (request[:-9], "", "ü"):
        refused(await staff.post("/api/me/grants/check", json={"request": wrong}), 422, "request_expired")
    with pytest.raises(AuthorizationFailedError) as declined:
        await auth.finish_authorization(await consent(staff, url), session_id="s")
    assert declined.value.reason == "access_denied"


async def test_a_code_needs_its_verifier_and_the_clients_secret_and_works_once(site):
    http, person = site.client(), await member(site, "staff")
    client = ok(await http.post("/oauth/register", json={"redirect_uris": ["editor://app/back?a=1"]}), 201)
    verifier = "a-verifier-that-only-the-client-knows-0123456789"
    challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
    query = f"client_id={client['client_id']}&response_type=code&code_challenge={challenge}&scope=desk+offline_access"
    back = await consent(person, f"/oauth/authorize?{query}", "desk")
    assert back.startswith("editor://app/back?a=1&code=")

    form = {"grant_type": "authorization_code", "code": back.rpartition("=")[2], "code_verifier": verifier}
    form |= {"client_id": client["client_id"], "client_secret": client["client_secret"]}
    ok(await http.post("/oauth/token", data=form | {"client_secret": "wrong"}), 401)
    ok(await http.post("/oauth/token", data=form | {"code_verifier": "wrong"}), 400)
    assert ok(await http.post("/oauth/token", data=form))["scope"] == "desk"
    ok(await http.post("/oauth/token", data=form), 400)


@pytest.mark.parametrize("uri", ["javascript:alert(1)", "http://app.example/back", "https://app.example/#x"])
async def test_an_unsafe_redirect_uri_cannot_be_registered(site, uri):
    response = await site.client().post("/oauth/register", json={"redirect_uris": [uri]})
    assert ok(response, 400)["error"] == "invalid_redirect_uri"


@pytest.mark.both_stores
async def test_strangers_registrations_do_not_pile_up_or_push_out_a_client_in_use(site, monkeypatch):
    monkeypatch.setattr(grants, "MOST_UNGRANTED_CLIENTS", 1)
    auth, http = await granted(site, await member(site, "staff"), "desk"), site.client()
    body = {"redirect_uris": ["https://app.example/back"]}
    ids = [ok(await http.post("/oauth/register", json=body), 201)["client_id"] for _ in range(3)]
    assert len([id for id in ids if await site.app.engine.store.read(grants.registration, id)]) == 1
    await auth.refresh()


async def test_a_loopback_redirect_may_use_any_port_and_differ_in_nothing_else(site):
    http, person = site.client(), await member(site, "staff")
    uris = ["http://127.0.0.1:1/back", "http://[::1]/back", "http://localhost:1/cb", "https://app.example/back"]
    body = {"redirect_uris": uris, "token_endpoint_auth_method": "none"}
    client = {"client_id": ok(await http.post("/oauth/register", json=body), 201)["client_id"]}
    verifier = "a-verifier-that-only-the-client-knows-0123456789"
    challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")

    def asking(uri):
        query = {**client, "response_type": "code", "code_challenge": challenge, "redirect_uri": uri}
        return f"/oauth/authorize?{urlencode(query)}"

    for uri in ("http://127.0.0.1:2/back", "http://[::1]:2/back", "http://localhost:2/cb"):
        back, _, code = (await consent(person, asking(uri), "desk")).partition("?code=")
        assert back == uri
        form = {**client, "grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        ok(await http.post("/oauth/token", data=form | {"redirect_uri": uri.replace(":2", ":3")}), 400)
        ok(await http.post("/oauth/token", data=form | {"redirect_uri": uri}))
    for uri in ("http://127.0.0.1:2/cb", "http://127.0.0.1:2/back?a=1", "https://app.example:2/back"):
        ok(await person.get(asking(uri)), 400)
