"""The pages for operators."""

import base64
import shutil
import tomllib

import pytest

from tests.manual.reader import follows
from tests.site import ok

pytestmark = pytest.mark.sqlite_only


@follows("docs/how-to/install-on-a-server.md")
async def test_the_settings_for_a_proxy_take_effect(reader, site):
    reader.instead['"https://agent.example.com"'] = '"https://agent.example.com"'  # It is only handed out.
    site.settings |= tomllib.loads(reader.reads("toml"))
    await site.restart()
    await reader.runs()
    invitation = ok(await site.admin.post("/api/invitations", json={"email": "ada@example.com", "role": "staff"}))
    assert invitation["url"].startswith("https://agent.example.com/")


@pytest.mark.parametrize("on_a_new_machine", [False, True])
@follows("docs/how-to/back-up-and-restore.md")
async def test_a_backup_is_restored_and_the_key_is_changed(reader, site, model, on_a_new_machine):
    await site.profile(api_key="sk-sealed")
    agent = await site.key()
    await agent.ask("Before")
    await reader.runs()
    await agent.ask("After")

    await site.stop()
    if on_a_new_machine:
        key = (reader.folder / "data/encryption-key").read_text()
        shutil.rmtree(reader.folder / "data")
        reader.writes("data/encryption-key", key)
    await reader.runs()
    assert on_a_new_machine or list(reader.folder.glob("data/replaced-*"))
    old_key = (reader.folder / "data/encryption-key").read_text()
    await reader.runs()
    assert (reader.folder / "data/encryption-key").read_text() != old_key

    await site.start()
    await agent.ask("Again")
    assert model.exchanges[-1].texts() == ["Before", "Again"]
    assert model.exchanges[-1].headers["Authorization"] == "Bearer sk-sealed"


@follows("docs/how-to/run-replicas.md")
async def test_a_conversation_goes_on_in_postgresql(reader, site, model, postgres, redis):
    agent = await site.key()
    await agent.ask("On SQLite")
    await site.stop()
    reader.instead["postgresql://stellwerk:...@db.internal/stellwerk"] = await postgres.new_database(migrated=False)
    reader.instead["redis://cache.internal:6379"] = redis.url
    await reader.runs()
    (reader.folder / "data").rename(reader.folder / "old")
    async with reader.leaves_running(reader.reads("sh"), until="is listening on"):
        await agent.ask("On PostgreSQL")
    assert model.exchanges[-1].texts() == ["On SQLite", "On PostgreSQL"]

    await reader.runs()
    secrets = reader.folder / "stellwerk.env"
    assert secrets.stat().st_mode & 0o777 == 0o600
    values = dict(line.split("=", 1) for line in secrets.read_text().splitlines())
    assert len(base64.urlsafe_b64decode(values["STELLWERK_ENCRYPTION_KEY"])) == 32


@follows("docs/reference/data.md")
async def test_a_key_is_made_and_an_archive_is_read(reader, site):
    assert len(base64.urlsafe_b64decode(await reader.runs())) == 32

    await (await site.key()).ask("Hello")
    path = f"/api/sessions/{(await site.sessions())[0]['id']}/archive"
    ok(await site.admin.post(path))
    (reader.folder / "archive.json.zst").write_bytes((await site.admin.get(path)).content)
    assert await reader.runs() == "Hello\nYou said: Hello\n"
