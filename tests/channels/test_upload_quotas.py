"""What a contact on a platform may have the server download."""

import pytest
from sqlalchemy import func, select

from engine.messages.notices import notice
from engine.store.tables.files import file_pieces
from tests.channels.platforms import File
from tests.site import ok, until
from tests.standins.telegram import BOT

FILE = File("notes.pdf", "application/pdf", b"%PDF-1.4 " + b"x" * 600_000)
NO_MORE = notice("too_many_uploads", "en")


@pytest.fixture
async def site(site):
    await site.profile(inputs=["file"])
    await site.publish(greeting=False, inputs=["file"])
    return site


async def kept(site):
    return await site.app.engine.store.read(
        lambda conn: conn.scalar(select(func.count(file_pieces.c.file_id.distinct())))
    )


async def test_files_count_towards_the_contact_and_the_channel(platform, site):
    await platform.connect(site, contact_upload_megabytes_per_day=1, upload_megabytes_per_day=2)
    await platform.say(1, "first", FILE)
    await platform.read(1)
    await platform.say(1, "second", FILE)
    _, told, reply = await platform.read(1, 3)
    assert told == NO_MORE
    assert "I could not read this" in reply
    assert await kept(site) == 1

    for chat in (2, 3, 4):
        await platform.say(chat, "mine", FILE)
        assert ((await platform.read(chat))[0] == NO_MORE) == (chat == 4)
    assert await kept(site) == 3


@pytest.mark.both_stores
async def test_a_refused_file_is_not_downloaded_until_the_team_opens_it(telegram, site):
    await telegram.connect(site, contact_upload_megabytes_per_day=1)
    await telegram.say(1, "first", FILE)
    await telegram.read(1)
    await telegram.say(1, "/new")
    await telegram.read(1, 2)
    body = telegram.event(1, "second", FILE)
    held_back = telegram.server.files.pop("file1")
    await telegram.deliver(body)
    assert (await telegram.read(1, 4))[2] == NO_MORE

    telegram.server.files["file1"] = held_back
    session, file = (await site.sessions())[0], (await telegram.stored("user"))[-1]["attachments"][0]
    assert (await site.admin.get(f"/api/sessions/{session['id']}/files/{file['id']}")).content == FILE.content
    assert ok(await site.admin.get("/api/channels/line"))["problem"] is None


async def test_each_member_of_a_group_has_a_quota_of_their_own(telegram, site):
    await telegram.connect(site, contact_upload_megabytes_per_day=1)
    for member in (7, 8):
        document = telegram.upload(b"x" * 600_000, file_name="notes.txt", mime_type="text/plain")
        sender = {"id": member, "is_bot": False, "first_name": "Ada"}
        await telegram.write(-1, caption=f"@{BOT['username']} look", document=document, sender=sender)

    async def both_are_kept():
        return await kept(site) == 2

    await until(both_are_kept)
