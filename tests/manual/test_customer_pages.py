"""The pages about staff, contacts and their data."""

import zipfile

from tests.channels.platforms.livechat import make_reachable
from tests.channels.platforms.slack import EventsApi
from tests.channels.platforms.telegram import Telegram
from tests.manual.reader import follows
from tests.manual.scripts import using
from tests.site import ok
from tests.standins.receiver import Receiver
from tests.visitors import SECRET, Visitor, identity, widget

handing_off = using("hand_off", {"note": "A refund of 300 euros."})


@follows("docs/how-to/hand-over-to-staff.md")
async def test_the_staff_are_called_in_slack_and_answer(reader, site, model, started):
    slack = await started(EventsApi())
    await slack.connect(site, "team-slack")
    slack.server.write("C0123ABCD", "U1", "The bot is in this channel.")
    assert f"{site.url}/#/join/" in await reader.runs()
    reader.saves("shop.yaml")
    await reader.runs()

    model.script = handing_off
    agent = await site.key()
    ok(await agent.post("I want a refund."))
    assert "over 200 euros" in str(model.exchanges[0].body)
    [alert] = await slack.server.until(lambda: slack.server.posts("C0123ABCD"))
    assert "is waiting for a person" in alert.text

    reader.saves("shop.yaml")
    await reader.types("stellwerk apply shop.yaml --publish")
    assert ok(await site.admin.get("/api/agents/shop"))["draft"]["handoff"]["closed_on"] == ["2030-12-25"]

    await reader.runs()
    assert [message["text"] for message in await agent.history() if message["role"] == "staff"] == [
        "This is the workshop."
    ]
    assert not (await site.sessions())[0]["with_staff"]


@follows("docs/how-to/export-or-erase-a-contact.md")
async def test_a_contact_is_exported_and_erased(reader, site):
    await Visitor(site, await widget(site, identity_secret=SECRET), identity("u-1")).ask("My frame is cracked.")
    await reader.runs()
    await reader.runs()
    with zipfile.ZipFile(reader.folder / "contact.zip") as export:
        assert any(b"My frame is cracked." in export.read(name) for name in export.namelist())
    await reader.runs()
    assert await site.sessions() == []

    reader.saves("shop.yaml")
    await reader.types("stellwerk apply shop.yaml --publish")
    assert ok(await site.admin.get("/api/agents/shop/versions/2"))["draft"]["retention_days"] == 90


@follows("docs/reference/contacts.md")
async def test_an_invitation_is_as_shown(reader, site, started):
    await (await started(Telegram())).connect(site, "support")
    await (await started(EventsApi())).connect(site, "team-slack")
    reader.env["KEY"] = (await site.key()).key
    await reader.runs()


@follows("docs/reference/desk.md")
async def test_an_alert_is_as_shown(reader, site, model):
    model.script = handing_off
    await make_reachable(site)
    await site.publish(handoff={})
    async with Receiver() as receiver:
        ok(await site.admin.put("/api/alerts/hook", json={"url": receiver.url}))
        await Visitor(site, await widget(site)).send("A person, please.")
        [post] = await receiver.received(1)
    reader.compares(post.body)
