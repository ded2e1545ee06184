"""Credentials, the encryption key and our own tokens."""

import base64
import os
import sys
from asyncio.subprocess import PIPE, create_subprocess_exec

import pytest
from aiohttp import web
from cryptography.exceptions import InvalidTag
from sqlalchemy import select, text

from engine.errors import StartError
from engine.store.tables import whole_schema
from engine.store.vault import Vault
from router.accounts.owner_token import owner_token
from router.settings import Settings
from tests.programs import free_port
from tests.site import ADMIN_TOKEN, ENCRYPTION_KEY, Process, Site, ok, refused
from tests.standins.receiver import Receiver

both_stores = pytest.mark.both_stores

MODEL_KEY, TOOL_TOKEN, HOOK_SECRET = "sk-model-4f9a7c", "tool-token-81d2e0", "hook-secret-5b3c9e1d"
OTHER_KEY = base64.urlsafe_b64encode(bytes(range(32))).decode()


async def with_secrets(site):
    """An agent, and every secret that its installation has been given or has handed out."""
    await site.profile(api_key=MODEL_KEY + "\n")
    server = {"url": f"{site.model.url}/mcp", "headers": {"Authorization": f"Bearer {TOOL_TOKEN}"}}
    ok(await site.admin.put("/api/mcp-servers/crm", json=server))
    await site.publish()
    agent = await site.key(webhook_url=f"{site.model.url}/hook", webhook_secret=HOOK_SECRET)
    return agent, [MODEL_KEY, TOOL_TOKEN, HOOK_SECRET, agent.key, ADMIN_TOKEN]


async def sql(site, statement):
    await site.app.engine.store.configure(lambda conn: conn.execute(text(statement)))


def test_a_secret_opens_only_with_its_key_and_binding():
    vault, secret = Vault(ENCRYPTION_KEY), {"api_key": MODEL_KEY}
    sealed = vault.seal(secret, "main", "https://a.example")
    assert vault.unseal(sealed, "main", "https://a.example") == secret
    assert sealed != vault.seal(secret, "main", "https://a.example")
    for opener, *binding in (
        (Vault(OTHER_KEY), "main", "https://a.example"),
        (vault, "spare", "https://a.example"),
        (vault, "main", "https://b.example"),
        (vault, "mainhttps://", "a.example"),
    ):
        with pytest.raises(InvalidTag):
            opener.unseal(sealed, *binding)


@both_stores
async def test_no_secret_is_stored_readably(site, model, settings):
    agent, secrets = await with_secrets(site)
    model.script = lambda exchange: exchange.fail(401, f"Incorrect API key: {MODEL_KEY}")
    refused(await agent.post("hi"), 502, "model_failed")
    assert model.exchanges[0].headers["Authorization"] == f"Bearer {MODEL_KEY}"
    tables = whole_schema().tables.values()
    stored = await site.app.engine.store.read(lambda conn: [list(map(tuple, conn.execute(select(t)))) for t in tables])
    everything = repr(stored).encode() + b"".join(path.read_bytes() for path in settings["data_dir"].glob("*"))
    assert b"Incorrect API key" in everything
    assert [secret for secret in secrets if secret.encode() in everything] == []


async def test_no_secret_is_in_a_response_or_the_debug_log(model, settings):
    async with Process(model, **settings, log_level="debug").running() as site:
        agent, secrets = await with_secrets(site)
        model.script = lambda exchange: exchange.fail(401, f"Incorrect API key: {exchange.headers['Authorization']}")
        responses = [
            await agent.post("hi", response_mode="async"),
            await agent.post("hi"),
            await site.admin.post("/api/agents/shop/debug", json={"text": "hi"}),
            await site.admin.post("/api/profiles/main/test"),
            await site.admin.put("/api/profiles/main", json={"api_key": [MODEL_KEY], "key": MODEL_KEY}),
            await site.admin.put("/api/profiles/main", content=f'{{"api_key": "{MODEL_KEY}" x'),
            await site.admin.get("/api/mcp-servers/crm/tools"),
        ]
        session = f"sessions/{(await site.sessions())[-1]['id']}"
        paths = (
            "profiles profiles/main mcp-servers mcp-servers/crm agents agents/shop/keys agents/shop/versions/1 audit"
        )
        for path in [*paths.split(), f"{session}/turns", f"{session}/messages"]:
            responses.append(await site.admin.get(f"/api/{path}"))
            ok(responses[-1])
    shown = site.log + "".join(response.text for response in responses)
    assert "HTTP 401" in site.log and "Incorrect API key" in shown
    assert [secret for secret in secrets if secret in shown] == []


@both_stores
async def test_a_key_stays_when_left_out_but_never_follows_to_another_url(site, model):
    async def sent_after(**fields):
        view = await site.profile(**fields)
        assert ok(await site.admin.post("/api/profiles/main/test"))["ok"]
        return view["secrets"], model.exchanges[-1].headers.get("Authorization")

    with_key = (["api_key"], f"Bearer {MODEL_KEY}")
    assert await sent_after(api_key=MODEL_KEY) == with_key
    assert await sent_after(model="another", base_url=f" {model.base_url}/chat/completions/\n") == with_key
    assert await sent_after(base_url=f"{model.base_url}?elsewhere") == ([], None)
    assert await sent_after() == ([], None)
    assert await sent_after(api_key=MODEL_KEY) == with_key
    assert await sent_after(api_key=None) == ([], None)


async def test_credentials_do_not_follow_a_redirect(site):
    async with Receiver() as first, Receiver() as second:
        first.plans = [web.Response(status=307, headers={"Location": f"{second.url}/moved"}) for _ in range(10)]
        await site.profile(base_url=first.url, api_key=MODEL_KEY)
        assert "307" in ok(await site.admin.post("/api/profiles/main/test"))["detail"]
        ok(await site.admin.put("/api/mcp-servers/crm", json={"url": first.url, "headers": {"X-Key": TOOL_TOKEN}}))
        assert (await site.admin.get("/api/mcp-servers/crm/tools")).status_code == 502
    assert first.requests[-1].headers["X-Key"] == TOOL_TOKEN
    assert second.requests == []


@pytest.mark.parametrize(
    "edit",
    [
        "secrets = (SELECT secrets FROM resources WHERE name = 'spare')",
        "url = url || '?moved', config = replace(config, '/v1', '/v1?moved')",
        "config = replace(config, '/v1', '/v1?moved')",
    ],
)
async def test_a_row_that_was_edited_in_the_database_gives_up_no_secret(site, model, edit):
    for name in ("main", "spare"):
        await site.profile(name, api_key=MODEL_KEY)
    await sql(site, f"UPDATE resources SET {edit} WHERE name = 'main'")
    refused(await site.admin.post("/api/profiles/main/test"), 409, "secret_unreadable")
    assert not model.exchanges
    await site.profile(api_key=MODEL_KEY)
    assert ok(await site.admin.post("/api/profiles/main/test"))["ok"]


@pytest.mark.sqlite_only
async def test_the_key_file_is_private_and_never_replaced(site, model, settings):
    agent, _ = await with_secrets(site)
    await site.stop()
    path = settings["data_dir"] / "encryption-key"
    key = path.read_text()
    assert (path.stat().st_mode & 0o777, len(base64.urlsafe_b64decode(key))) == (0o600, 32)
    for content, fault in ((OTHER_KEY, "is not the encryption key"), ("", "32 bytes"), ("ä" * 44, "32 bytes")):
        path.write_text(content)
        with pytest.raises(StartError, match=fault):
            await site.start()
        assert path.read_text() == content
    path.unlink()
    with pytest.raises(StartError, match="is missing"):
        await site.start()
    path.mkdir()
    with pytest.raises(StartError, match="cannot be used"):
        await site.start()

    site.settings["encryption_key"] = key
    await site.start()
    await agent.ask("hi")
    assert model.exchanges[0].headers["Authorization"] == f"Bearer {MODEL_KEY}"


async def test_the_key_file_gets_its_folder_when_the_database_is_elsewhere(model, settings, tmp_path):
    url = f"sqlite:///{settings['data_dir']}/stellwerk.db"
    async with Site(model, data_dir=tmp_path / "new", database_url=url).running():
        assert (tmp_path / "new" / "encryption-key").exists()


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_postgres_needs_the_key_it_was_set_up_with(site):
    await site.stop()
    for key, fault in ((None, "PostgreSQL needs STELLWERK_ENCRYPTION_KEY"), (OTHER_KEY, "is not the encryption key")):
        site.settings["encryption_key"] = key
        with pytest.raises(StartError, match=fault):
            await site.start()


@pytest.mark.sqlite_only
async def test_without_an_admin_token_the_owners_token_follows_from_the_key(model, settings):
    async with Site(model, **settings, admin_token=None).running() as site:
        token = owner_token(Settings(**site.settings))
        await site.restart()
        ok(await site.client(token).get("/api/agents"))
        for wrong in (
            None,
            "None",
            ADMIN_TOKEN,
            token[:-1],
            (settings["data_dir"] / "encryption-key").read_text()[:44],
        ):
            refused(await site.client(wrong).get("/api/agents"), 401, "unauthorized")


@pytest.mark.parametrize(
    ("name", "value", "fault"),
    [
        ("encryption_key", "pass-word", "STELLWERK_ENCRYPTION_KEY must hold 32 bytes"),
        ("database_url", "mysql://me:pass-word@127.0.0.1/db", "must begin with postgresql://"),
        ("database_url", "postgresql://me:pass-word/x@127.0.0.1/db", "Percent-encode"),
        ("database_url", "postgresql://me:pass-word@127.0.0.1:{port}/db", "cannot be reached"),
        ("data_dir", os.devnull, "cannot be used"),
    ],
)
@pytest.mark.sqlite_only
async def test_a_wrong_setting_stops_the_start_with_one_line(model, settings, name, value, fault):
    with pytest.raises(StartError, match=fault) as caught:
        async with Site(model, **{**settings, name: value.format(port=free_port())}).running():
            pass
    assert "\n" not in str(caught.value) and "pass-word" not in str(caught.value)


@pytest.mark.sqlite_only
async def test_a_second_process_on_one_data_folder_exits_with_one_line(site, model, settings):
    environment = Process(model, **settings).environment()
    second = await create_subprocess_exec(sys.executable, "-m", "router", "serve", env=environment, stderr=PIPE)
    [line] = (await second.communicate())[1].decode().splitlines()
    assert second.returncode == 1 and "Another Stellwerk process" in line
    assert await (await site.agent()).ask("hi") == "You said: hi"
