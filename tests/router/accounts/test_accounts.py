import asyncio
import unicodedata

import pytest
from sqlalchemy import update

from engine.errors import Unavailable
from engine.store.resources import Stored
from engine.store.tables.accounts import account_links, account_tokens, password_attempts
from router.accounts.links import first_owner_url
from router.http.access import COOKIE
from tests.accounts import PASSWORD, browser, invitation, link_token, member, with_token
from tests.site import ok, refused


def sign_in(client, name="owner", password=PASSWORD, **options):
    return client.post("/api/sign-in", json={"email": f"{name}@example.com", "password": password}, **options)


def join(client, url, **fields):
    return client.post("/api/join", json={"token": link_token(url), "name": "Ada", "password": PASSWORD, **fields})


async def set_back(site, column):
    await site.app.engine.store.configure(lambda conn: conn.execute(update(column.table).values({column: 1.0})))


@pytest.mark.both_stores
async def test_the_first_link_makes_one_owner_however_many_use_it_at_once(site):
    engine = site.app.engine
    url = await engine.store.read(first_owner_url, engine.vault, site.url)
    assert ok(await site.client().get("/api/sign-in")) == {"has_owner": False}
    refused(await join(browser(site), url), 422, "invalid_request")

    answers = await asyncio.gather(*(join(browser(site), url, email=f"{n}@example.com") for n in range(3)))

    assert sorted(answer.status_code for answer in answers) == [200, 404, 404]
    assert [account["role"] for account in ok(await site.admin.get("/api/accounts"))["accounts"]] == ["owner"]
    assert await engine.store.read(first_owner_url, engine.vault, site.url) is None


@pytest.mark.both_stores
async def test_an_invitation_works_once_and_fixes_the_address_and_role(site):
    url, ada = await invitation(site, "staff", "ada"), browser(site)
    link = ok(await ada.post("/api/join/check", json={"token": link_token(url)}))
    assert link == {"purpose": "invitation", "role": "staff", "email": "ada@example.com"}
    assert "password" in refused(await join(ada, url, password="short"), 422, "invalid_request")

    ok(await join(ada, url, email="other@example.com"))

    me = ok(await ada.get("/api/me"))
    assert (me["email"], me["role"]) == ("ada@example.com", "staff")
    refused(await join(browser(site), url), 404, "link_spent")
    again = await site.admin.post("/api/invitations", json={"email": " ADA@example.com", "role": "owner"})
    refused(again, 409, "email_taken")


async def test_a_link_ends_when_replaced_withdrawn_expired_or_its_author_is_no_owner(site):
    async def is_spent(url):
        return (await site.client().post("/api/join/check", json={"token": link_token(url)})).status_code == 404

    first, second = await invitation(site, "owner", "ada"), await invitation(site, "staff", "ada")
    assert await is_spent(first) and not await is_spent(second)
    [listed] = ok(await site.admin.get("/api/invitations"))["invitations"]
    ok(await site.admin.delete(f"/api/invitations/{listed['id']}"))
    assert await is_spent(second)

    late = await invitation(site, "staff", "ada")
    await set_back(site, account_links.c.expires_at)
    assert await is_spent(late)

    leaving, _ = await member(site, "owner", "leaving"), await member(site, "owner")
    way_back = ok(await leaving.post("/api/accounts/owner@example.com/reset-link"))["url"]
    ok(await site.admin.put("/api/accounts/leaving@example.com/role", json={"role": "editor"}))
    assert await is_spent(way_back)


@pytest.mark.both_stores
async def test_the_last_owner_stays_even_when_two_remove_each_other(site):
    await member(site, "owner", "ada")
    await member(site, "owner", "bob")
    answers = await asyncio.gather(*(site.admin.delete(f"/api/accounts/{n}@example.com") for n in ("ada", "bob")))
    assert sorted(answer.status_code for answer in answers) == [200, 409]
    [last] = ok(await site.admin.get("/api/accounts"))["accounts"]
    refused(await site.admin.put(f"/api/accounts/{last['id']}/role", json={"role": "staff"}), 409, "last_owner")


@pytest.mark.both_stores
async def test_a_locked_out_owner_gets_back_in_with_the_owner_token(site):
    old_browser = await member(site, "owner")
    old_script = await with_token(site, old_browser, "own")
    guesses = await asyncio.gather(*(sign_in(site.client(), password="guess") for _ in range(8)))
    assert sorted(guess.status_code for guess in guesses) == [401] * 5 + [429] * 3
    throttled = await sign_in(browser(site))
    refused(throttled, 429, "too_many_attempts")
    assert 0 < int(throttled.headers["Retry-After"]) <= 900

    url = ok(await site.admin.post("/api/accounts/Owner@example.com/reset-link"))["url"]
    ok(await join(browser(site), url, password="a new password"))

    for client in (old_browser, old_script):
        refused(await client.get("/api/me"), 401, "unauthorized")
    refused(await sign_in(browser(site)), 401, "wrong_password")
    ok(await sign_in(browser(site), password="a new password"))
    refused(await join(browser(site), url), 404, "link_spent")


async def test_throttling_tells_nothing_of_who_has_an_account_and_passes(site):
    await member(site, "owner")
    for name in ("owner", "nobody"):
        answers = [await sign_in(site.client(), name, "guess") for _ in range(6)]
        assert [answer.status_code for answer in answers] == [401] * 5 + [429]
    await set_back(site, password_attempts.c.created_at)
    ok(await sign_in(browser(site)))


async def test_the_cookie_is_kept_from_scripts_and_ends_on_sign_out_and_with_time(site):
    idle, client = await member(site, "owner"), browser(site)
    script = await with_token(site, idle, "read")
    flags = (await sign_in(client)).headers["set-cookie"]
    assert "HttpOnly" in flags and "SameSite=strict" in flags and "Secure" not in flags
    over_https = {"Origin": "https://bots.example.com", "Sec-Fetch-Site": "same-origin"}
    assert "Secure" in (await sign_in(browser(site), headers=over_https)).headers["set-cookie"]

    copied = {"Cookie": f"{COOKIE}={client.cookies[COOKIE]}"}
    ok(await client.post("/api/sign-out"))
    refused(await site.client().get("/api/me", headers=copied), 401, "unauthorized")

    await set_back(site, account_tokens.c.expires_at)
    for expired in (idle, script):
        refused(await expired.get("/api/me"), 401, "unauthorized")


async def test_a_new_password_signs_other_browsers_out_and_fits_any_keyboard(site):
    here, elsewhere = await member(site, "owner"), browser(site)
    ok(await sign_in(elsewhere))
    change = {"current_password": "wrong", "password": "Grüße aus Köln"}
    refused(await here.put("/api/me/password", json=change), 403, "wrong_password")

    ok(await here.put("/api/me/password", json={**change, "current_password": PASSWORD}))

    ok(await here.get("/api/me"))
    refused(await elsewhere.get("/api/me"), 401, "unauthorized")
    ok(await sign_in(elsewhere, "OWNER", unicodedata.normalize("NFD", change["password"])))


async def test_the_database_holds_no_password_token_or_link(site, settings):
    owner = await member(site, "owner")
    token = ok(await owner.post("/api/me/tokens", json={"label": "x", "scopes": ["read"]}))["token"]
    link = link_token(await invitation(site, "staff", "ada"))
    stored = b"".join(path.read_bytes() for path in settings["data_dir"].glob("stellwerk.db*"))
    assert b"$argon2id$" in stored
    assert not [secret for secret in (PASSWORD, token, link, owner.cookies[COOKIE]) if secret.encode() in stored]


@pytest.mark.both_stores
async def test_the_audit_log_says_who_changed_what_without_secrets_or_texts(site):
    editor = await member(site, "editor")
    script = await with_token(site, editor, "publish")
    profile = {"base_url": site.model.base_url, "model": "m", "api_key": "sk-very-secret"}
    ok(await editor.put("/api/profiles/main", json=profile))
    ok(await editor.put("/api/agents/shop/draft", json={"profile": "rehearsal", "persona": "Be kind."}))
    ok(await script.post("/api/agents/shop/publish"))
    refused(await editor.delete("/api/profiles/none"), 404, "not_found")
    agent = await site.key()
    await agent.ask("my card is 4111")
    [session] = await site.sessions()
    ok(await editor.post(f"/api/sessions/{session['id']}/messages", json={"text": "about card 4111"}))

    whole = await site.admin.get("/api/audit")
    assert not [text for text in ("sk-very-secret", "card 4111", agent.key, PASSWORD, "swl_") if text in whole.text]
    mine = {"actor_id": ok(await editor.get("/api/me"))["id"]}
    records = ok(await site.admin.get("/api/audit", params=mine))["records"][::-1]
    actions = ["join", "create_token", "put_profile", "save_draft", "publish", "say_as_staff"]
    assert [record["action"] for record in records] == actions
    assert records[2]["details"] == {"fields": ["api_key", "base_url", "model"]}
    published = {"actor": "Editor", "token": "script", "target": "/api/agents/shop/publish", "details": {"version": 1}}
    assert records[4] | published == records[4]

    first = ok(await site.admin.get("/api/audit", params={"q": "SHOP", "limit": 2}))
    rest = ok(await site.admin.get("/api/audit", params={"q": "SHOP", "before": first["before"]}))
    assert [r["action"] for r in first["records"] + rest["records"]] == ["create_key", "publish", "save_draft"]


@pytest.mark.both_stores
async def test_a_change_has_its_record_even_if_the_request_breaks_off_after_it(site, monkeypatch):
    def broken(stored):
        raise Unavailable("store_unavailable", "Broken off.")

    with monkeypatch.context() as patch:
        patch.setattr(Stored, "view", broken)
        response = await site.admin.put("/api/profiles/one", json={"base_url": site.model.base_url, "model": "m"})
    refused(response, 503, "store_unavailable")

    ok(await site.admin.get("/api/profiles/one"))
    [record] = ok(await site.admin.get("/api/audit", params={"q": "profiles/one"}))["records"]
    assert record["details"] == {"fields": ["base_url", "model"], "outcome": "unknown"}


@pytest.mark.both_stores
async def test_nothing_changes_that_the_audit_log_cannot_take(site, monkeypatch):
    def broken(*_):
        raise Unavailable("store_unavailable", "No room.")

    url = await invitation(site, "staff", "ada")
    monkeypatch.setattr("router.accounts.audit.add", broken)
    response = await site.admin.put("/api/profiles/one", json={"base_url": site.model.base_url, "model": "m"})
    refused(response, 503, "store_unavailable")
    refused(await site.admin.get("/api/profiles/one"), 404, "not_found")
    refused(await join(site.client(), url), 503, "store_unavailable")
    assert ok(await site.admin.get("/api/accounts"))["accounts"] == []
