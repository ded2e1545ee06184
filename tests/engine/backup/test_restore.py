"""A restored server starts paused, and brings back nothing that was revoked, erased or sent."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

from engine.backup.backup import back_up
from engine.backup.restoration import restore
from engine.privacy import erasure
from engine.store import outage
from engine.store.tables.erasures import erasures
from tests import accounts, releases
from tests.accounts import PASSWORD, invitation, link_token, member, with_token
from tests.command_line import CommandLine
from tests.engine.chats.chats import Chat
from tests.engine.privacy.test_privacy import (
    BYSTANDER,
    MARKER,
    ada,  # noqa: F401
    bystander,
)
from tests.people import contact, latest_session
from tests.releases import shop
from tests.router.web.console.pages import button, shows, signed_in
from tests.site import Site, ok, refused, until
from tests.standins.telegram import BOT
from tests.traces import traces
from tests.visitors import share

both_stores = pytest.mark.both_stores


def store_of(site):
    return site.settings["data_dir"], site.settings.get("database_url"), site.settings.get("encryption_key")


async def backed_up(site, name="backup"):
    file = site.settings["data_dir"].parent / name
    await asyncio.to_thread(asyncio.run, back_up(*store_of(site), file, with_key=True))
    return file


async def restored(site, *files):
    """Gives the last report."""
    await site.stop()
    for file in files:
        done = await restore(file, *store_of(site), replace=True)
        if done.aside:
            done.aside.rename(file.parent / done.aside.name)
    await site.start()
    return " ".join(done.report)


async def resume(site, **body):
    assert ok(await site.admin.post("/api/resume", json=body))["resumed"]
    await site.app.outbox.sweep()


async def signs_in(site, name, password):
    credentials = {"email": f"{name}@example.com", "password": password}
    return (await accounts.browser(site).post("/api/sign-in", json=credentials)).is_success


async def test_a_new_machine_reaches_nobody_until_it_is_resumed(outside, held, tmp_path, caplog):
    done = await restore(releases.packed("0.1.0"), tmp_path / "data", None, None, replace=False)
    assert (
        "there was no data to replace. Revoked keys" in done.report[0] and "undelivered messages: 1" in done.report[1]
    )
    telegram = outside.telegram
    telegram.server.chats[shop.CHAT] = []
    async with outside.site(data_dir=tmp_path / "data").running() as site:
        await site.restart()
        cli, doctor = CommandLine(tmp_path, site), await CommandLine(tmp_path, site).run("doctor")
        assert "FAILED  channels: they are paused" in doctor.out and "channels are paused" in caplog.text
        refused(await site.admin.post("/api/channels/line/check"), 503, "channels_paused")
        assert (await site.client().post("/hooks/line", json={})).status_code >= 500
        refused(await (await member(site, "editor")).post("/api/resume", json={}), 403, "forbidden")
        await site.app.outbox.sweep()
        await site.restart()
        assert not any(telegram.server.calls.values())
        assert "are running" in await cli.ok("resume")
        assert await telegram.read(shop.CHAT) == [shop.UNDELIVERED]
        await telegram.server.until(lambda: telegram.server.calls["getMe"])


async def test_the_console_shows_the_pause_and_an_owner_ends_it(site, browser, receiver):
    await site.publish()
    receiver.plans = ["hang"]
    agent = await receiver.agent(site)
    await agent.send("Old")
    await receiver.received(1)
    await restored(site, await backed_up(site))
    page = await signed_in(browser, site)
    await shows(page, "The channels are paused after a restore")
    await button(page, "Review and resume").click()
    await shows(page, "undelivered messages: 1")
    await page.get_by_label("Do not send").check()
    await button(page, "Resume now").click()
    await shows(page, "The channels are running")
    await agent.send("New")
    assert await receiver.has(1) == ["You said: New"]


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_a_turn_waits_and_one_replica_resumes_all(site, model, settings):
    agent = await site.agent()
    model.hold()
    receipt, _ = await agent.send("Hello"), await model.next()
    await restored(site, await backed_up(site))
    async with Site(model, **settings).running() as other:
        assert (len(model.exchanges), not site.app.engine.runner.held, other.app.engine.pause.holds) == (1, True, True)
        await resume(other)
        await site.app.engine.pause.wait()
        await (await model.next()).reply("At last.")
        assert (await agent.final(receipt))["status"] == "answered"


@both_stores
async def test_revocations_hold_through_restores_in_any_order(site):
    await site.publish()
    empty = await backed_up(site, "empty")
    revoked, kept, link = await site.key(), await site.key(), await share(site)
    owner, leaver, editor = [await member(site, "owner", name) for name in ("owner", "leaver", "editor")]
    token, invited = await with_token(site, owner, "read"), await invitation(site, "staff", "guest")
    full = await backed_up(site, "full")

    first_key = ok(await site.admin.get("/api/agents/shop/keys"))["keys"][0]
    ok(await site.admin.delete(f"/api/agents/shop/keys/{first_key['id']}"))
    ok(await owner.delete(f"/api/me/tokens/{ok(await owner.get('/api/me/tokens'))['tokens'][0]['id']}"))
    ok(await owner.delete(f"/api/invitations/{ok(await owner.get('/api/invitations'))['invitations'][0]['id']}"))
    ok(await owner.delete("/api/accounts/leaver@example.com"))
    ok(await owner.put("/api/accounts/editor@example.com/role", json={"role": "editor"}))
    ok(await editor.put("/api/me/password", json={"current_password": PASSWORD, "password": "a wholly new phrase"}))
    new_link = await share(site, link_secret=None)

    for files in ([full], [full], [empty, full]):
        report = await restored(site, *files)
        for client, path in [(revoked.http, "/v1/sessions/s/messages"), (token, "/api/me"), (leaver, "/api/me")]:
            refused(await client.get(path), 401, "unauthorized")
        refused(await site.client().post("/api/join/check", json={"token": link_token(invited)}), 404, "link_spent")
        assert await kept.ask("Hi") == "You said: Hi"
        team = {each["name"]: each["role"] for each in ok(await site.admin.get("/api/accounts"))["accounts"]}
        assert team == {"Owner": "owner", "Editor": "editor"}
        assert not await signs_in(site, "editor", PASSWORD)
        code, is_known = ok(await site.admin.get(f"/api/channels/{link['name']}"))["code"], len(files) == 1
        assert await signs_in(site, "editor", "a wholly new phrase") == is_known
        assert code != link["code"] and (code == new_link["code"]) == is_known
        assert "revoked keys: 1" in report and ("Make a reset link" in report) != is_known


async def test_the_first_owners_link_does_not_come_back(site):
    await member(site, "owner", "founder")
    file = await backed_up(site)
    await member(site, "owner", "heir")
    ok(await site.admin.delete("/api/accounts/founder@example.com"))
    await restored(site, file)
    assert [await signs_in(site, name, PASSWORD) for name in ("founder", "heir")] == [False, True]


@both_stores
async def test_an_erased_contact_stays_erased_and_the_record_holds_only_ids(site, ada):  # noqa: F811
    kept = await bystander(site)
    file = await backed_up(site)
    ok(await site.admin.delete(f"/api/contacts/{ada}"))
    await restored(site, file, file)
    await site.app.engine.eraser.scrub()
    assert await traces(site, MARKER) == set()
    assert await traces(site, BYSTANDER) >= kept - {"stellwerk.db-wal"} and await traces(site, "A neighbour's words")
    recorded = await site.app.engine.store.read(lambda conn: conn.execute(select(erasures.c["id", "parent"])).all())
    assert {len(each.rpartition("_")[2]) for row in recorded for each in row if each} == {28}


async def test_an_erasure_reaches_a_contact_that_was_linked_later_and_an_archived_group(site, telegram):
    agent = await site.agent(greeting=False, attributes={"pet": {"access": "read"}})
    await telegram.connect(site)
    await agent.ask("Hello", user="ada")
    first = (await contact(site, session=await latest_session(site)))["id"]
    for count, (text, user) in enumerate([("A neighbour's words", 8), (MARKER, 7)], 1):
        await telegram.write(-1, f"@{BOT['username']} {text}", sender={"id": user, "is_bot": False, "first_name": "A"})
        await telegram.read(-1, count)
    group = await latest_session(site)

    async def is_archived():
        return (await site.admin.post(f"/api/sessions/{group}/archive")).is_success

    await until(is_archived)
    ok(await site.admin.put(f"/api/contacts/{first}/attributes", json={"pet": MARKER}))
    file = await backed_up(site)
    await telegram.say(7, "Hello")
    await telegram.read(7)
    second = (await contact(site, session=await latest_session(site)))["id"]
    ok(await site.admin.post(f"/api/contacts/{second}/link", json={"contact": first}))
    ok(await site.admin.delete(f"/api/contacts/{second}"))
    assert "erasures from groups: 1" in await restored(site, file)
    await site.app.engine.eraser.scrub()
    assert await traces(site, MARKER) == set() and await traces(site, "A neighbour's words")


async def test_what_an_earlier_restore_dropped_comes_back_and_what_was_deleted_does_not(site):
    agent, owner = await site.agent(), await member(site, "owner")
    monday = await backed_up(site, "monday")
    for name in ("deleted", "archived", "kept"):
        await agent.ask("Hello", name)
    ids = {each["key"]: each["id"] for each in await site.sessions()}
    ok(await site.admin.post(f"/api/sessions/{ids['archived']}/archive"))
    gone, stays = await Chat.start(site, owner), await Chat.start(site, owner)
    tuesday = await backed_up(site, "tuesday")
    ok(await site.admin.delete(f"/api/sessions/{ids['deleted']}"))
    ok(await site.admin.delete(f"/api/sessions/{ids['archived']}/archive"))
    ok(await owner.delete(f"/api/chats/{gone.id}"))
    await restored(site, monday, tuesday)
    assert [each["key"] for each in await site.sessions()] == ["kept"]
    assert ok(await site.admin.get("/api/archives"))["archives"] == []
    assert list((site.settings["data_dir"] / "archives").iterdir()) == []
    assert [(await owner.get(f"/api/chats/{chat.id}")).status_code for chat in (gone, stays)] == [404, 200]


@both_stores
async def test_what_was_sent_or_answered_after_the_backup_is_not_again(site, model, receiver):
    async def all_are_sent():
        told = [message for name in ("first", "second") for message in await agent.history(name)]
        return [m["receipt"].get("delivery", {}).get("status") for m in told if m["role"] == "user"] == ["sent"] * 3

    await site.publish()
    agent, receiver.plans = await receiver.agent(site), ["hang"]
    await agent.send("Undelivered", "first")
    await receiver.received(1)
    model.hold()
    await agent.send("Running", "second")
    await agent.send("Waiting", "second")
    step, file = await model.next(), await backed_up(site)
    await step.reply("One.")
    await (await model.next()).reply("Two.")
    await receiver.has(2)
    await site.restart()
    await until(all_are_sent)
    asked, sent = len(model.exchanges), len(receiver.requests)

    assert "These go on" not in await restored(site, file)
    await resume(site)
    assert await all_are_sent()
    assert [m["text"] for m in await agent.history("second") if m["role"] == "assistant"] == ["One.", "Two."]
    await site.restart()
    assert (len(model.exchanges), len(receiver.requests)) == (asked, sent)


async def test_a_restore_does_not_shorten_retention(site):
    await site.publish(retention_days=7)
    file = await backed_up(site)
    await site.publish()
    assert "still kept for ever" in await restored(site, file)
    assert ok(await site.admin.get("/api/agents/shop"))["retention_days"] is None


async def test_a_deleted_agent_comes_back_without_its_keys(site):
    agent = await site.agent()
    await agent.ask("Hello")
    file = await backed_up(site)
    ok(await site.admin.delete("/api/agents/shop"))
    assert "needs new keys" in await restored(site, file)
    assert len(await site.sessions()) == 1
    refused(await agent.post("Hello"), 401, "unauthorized")


@pytest.fixture
def first_release(tmp_path):
    """Its data folder, and what changes it as that release did."""

    def change(*statements):
        with closing(sqlite3.connect(tmp_path / "data/stellwerk.db")) as conn:
            conn.executescript(";".join(["PRAGMA foreign_keys=ON", *statements]))

    releases.unpack("0.1.0", tmp_path / "data")
    return change


def audited(action, target, rows):
    return (
        "INSERT INTO audit_log (actor_id, actor, action, target, details, created_at) "
        f"SELECT 'owner', 'owner', '{action}', {target}, '{{}}', created_at + 1000 FROM {rows}"
    )


async def test_data_of_the_first_release_tells_what_it_can(first_release, outside, held, tmp_path):
    first_release(
        audited("revoke_key", "'/api/agents/shop/keys/' || id", "api_keys"),
        "DELETE FROM api_keys",
        audited("erase_session", "'/api/sessions/' || id", "sessions WHERE user_id = 'ada'"),
        "DELETE FROM sessions WHERE user_id = 'ada'",
        audited("delete_archive", "'/api/sessions/' || id || '/archive'", "archives"),
        "DELETE FROM archives",
        "UPDATE outbox SET status = 'sent', outgoing = NULL",
    )
    done = await restore(releases.packed("0.1.0"), tmp_path / "data", None, None, replace=True)
    assert done.report == [
        "Repeated from the replaced data: revoked keys: 1, deliveries: 1, deleted sessions and chats: 1, "
        "deleted archives: 1."
    ]
    with closing(sqlite3.connect(done.aside / "stellwerk.db")) as conn:
        assert conn.execute("SELECT * FROM alembic_version").fetchall() == [("0002",)]
    async with outside.site(data_dir=tmp_path / "data").running() as site:
        assert sorted(each["channel"] for each in await site.sessions()) == ["line", "link"]
        refused(await site.client(held["key"]).get("/v1/sessions/s/messages"), 401, "unauthorized")


async def test_a_backup_comes_back_whole_over_an_older_copy_of_the_data(first_release, tmp_path):
    first_release("DELETE FROM sessions", "DELETE FROM archives")
    done = await restore(releases.packed("0.1.0"), tmp_path / "data", None, None, replace=True)
    assert "no revocation or erasure" in done.report[0]
    with closing(sqlite3.connect(tmp_path / "data/stellwerk.db")) as conn:
        assert conn.execute("SELECT count(*), (SELECT count(*) FROM archives) FROM sessions").fetchall() == [(4, 1)]


async def test_an_erasure_that_failed_is_not_carried_out_by_a_restore(site, monkeypatch):
    def locked(*_):
        raise outage(None, "locked")

    await (await site.agent()).ask("Hello", user="ada")
    session = await latest_session(site)
    person, file = (await contact(site, session=session))["id"], await backed_up(site)
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "delete_on_request", locked)
        for path in (f"/api/sessions/{session}", f"/api/contacts/{person}"):
            refused(await site.admin.delete(path), 503, "store_unavailable")
    assert "no revocation or erasure" in await restored(site, file)
    assert (await contact(site, session=session))["id"] == person


async def test_damaged_or_foreign_data_is_replaced_and_the_report_says_what_that_means(site, tmp_path):
    await site.stop()
    target = (releases.packed("0.1.0"), site.settings["data_dir"], None, None)
    assert "another installation" in (await restore(*target, replace=True)).report[0]
    (site.settings["data_dir"] / "stellwerk.db").write_text("rot " * 5000)
    assert "cannot be read (file is not a database)" in (await restore(*target, replace=True)).report[0]


@both_stores
@pytest.mark.parametrize("afterwards", ["nothing", "an earlier backup", "erased", "linked again"])
async def test_an_unlinked_stranger_does_not_get_the_customers_data_back(site, afterwards):
    agent = await site.agent()
    for user in ("ada", "eve"):
        await agent.ask("Hello", user, user=user)
    customer, stranger = [await contact(site, channel="@api", agent="shop", user_id=user) for user in ("ada", "eve")]
    path, earlier = f"/api/contacts/{customer['id']}", await backed_up(site, "earlier")
    ok(await site.admin.post(f"{path}/link", json={"contact": stranger["id"]}))
    linked = await backed_up(site)
    parted = ok(await site.admin.post(f"{path}/unlink", json=stranger["identities"][0]))
    if afterwards == "erased":
        ok(await site.admin.delete(f"/api/contacts/{parted['id']}"))
    elif afterwards == "linked again":
        ok(await site.admin.post(f"{path}/link", json={"contact": parted["id"]}))
    report = await restored(site, *([earlier] if afterwards == "an earlier backup" else []), linked)
    everyone = ok(await site.admin.get("/api/contacts"))["contacts"]
    users = sorted([each["user_id"] for each in found["identities"]] for found in everyone)
    assert users == {"erased": [["ada"]], "linked again": [["ada", "eve"]]}.get(afterwards, [["ada"], ["eve"]])
    assert ok(await site.admin.get(path))["identities"][0]["user_id"] == "ada"
    assert ("unlinked identities: 1" in report) == (afterwards != "linked again")
