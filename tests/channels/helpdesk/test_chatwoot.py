import json
import time

import pytest

from tests.actions import BY_USER, Till, calling, draft, obey
from tests.channels.admin import act, check, problem, with_staff
from tests.channels.platforms import File, Hook
from tests.channels.platforms.livedesk import Chatwoot
from tests.site import ok, refused, until
from tests.standins.helpdesk import ACCOUNT, INBOX, PERSON
from tests.timing import turns_held


@pytest.fixture
def driver():
    return Chatwoot


async def save(site, api, **settings):
    channel = {"kind": "chatwoot", "agent": "shop", "account_id": ACCOUNT, "api_url": api.url, **settings}
    return await site.admin.put("/api/channels/line", json=channel)


async def test_saving_again_keeps_the_bot_and_deleting_frees_the_inbox(line, site, api):
    saved = ok(await save(site, api, inboxes=[INBOX + 1], bot_name="Otto"))
    assert "webhook_url" not in saved
    assert (await check(site))["ok"]
    assert api.inboxes == {INBOX: None, INBOX + 1: api.bot["id"]}
    assert api.bot["outgoing_url"].startswith(f"{site.url}/hooks/line?secret=")

    await site.admin.delete("/api/channels/line")
    assert not any(api.inboxes.values())
    await line.connect(site)
    assert len(api.bots) == 1


async def test_a_check_says_what_to_do(line, site, api):
    other = api.inboxes[INBOX + 1] = api.create_bot("Other", "https://example.com")["id"]
    for settings, advice in (
        ({"inboxes": [INBOX + 1]}, "already has the bot 'Other'"),
        ({"inboxes": [99]}, "has no inbox 99"),
        ({"inboxes": [INBOX], "access_token": "wrong-token"}, "an administrator's"),
    ):
        ok(await save(site, api, **settings))
        assert advice in (await check(site))["detail"]
    assert api.inboxes[INBOX + 1] == other
    assert "inboxes" in refused(await save(site, api), 422, "invalid_request")
    assert "either" in refused(await save(site, api, bot_token="a-bots-token"), 422, "invalid_request")


@pytest.mark.parametrize("signs", [True, False])
async def test_a_bot_made_by_hand_needs_no_administrator(platform, site, api, signs):
    api.signs = signs
    bot = api.create_bot("By hand", "")
    await site.publish(greeting=False)
    own = {"bot_token": bot["access_token"], "signing_secret": bot.get("secret"), "previews": True}
    api.inboxes[INBOX] = bot["id"]
    await platform.connect(site, access_token=None, inboxes=[], **own)

    assert (await check(site))["ok"]
    await platform.say(1, "hello")
    assert await platform.read(1) == ["You said: hello"]
    assert not await problem(site)


async def test_an_installation_that_does_not_sign_is_protected_by_the_url(platform, site, api):
    api.signs = False
    await site.publish(greeting=False)
    await platform.connect(site)
    assert (await platform.http.post("/hooks/line", content=platform.event(1, "forged"))).status_code == 401
    assert (await platform.http.post(api.bot["outgoing_url"], content=platform.event(2, "hello"))).status_code == 200
    assert await platform.read(2) == ["You said: hello"]


async def test_a_bot_token_that_was_reset_is_fetched_again(line, api):
    api.bot["access_token"] = api.new_secret("bot")
    await line.say(1, "hello")
    assert await line.delivery("sent", "failed") == {"status": "sent"}


async def test_a_secret_that_was_reset_is_fetched_again_but_not_for_a_stranger(line, api):
    old, api.bot["secret"] = api.bot["secret"], api.new_secret("signing")
    hook = line.signed(line.event(1, "hello"))
    assert (await line.post(Hook(hook.body, hook.headers))).status_code == 401
    assert (await line.post(hook)).status_code == 200
    assert await line.read(1) == ["You said: hello"]
    assert (await line.post(line.signed(hook.body, secret=old))).status_code == 401


async def test_a_file_that_is_announced_before_it_is_stored_is_waited_for(line, api, site, model, monkeypatch):
    monkeypatch.setattr("engine.turns.attachments.downloads.PAUSES_FOR_A_LATE_FILE", (0,) * 5)
    await site.profile(inputs=["file"])
    await site.publish(greeting=False)
    api.not_stored = [404, 404, 403, 404]
    await line.say(1, "What is the code?", File("note.txt", "text/plain", b"The code is 4711."))
    await line.read(1)
    assert "The code is 4711." in json.dumps(model.exchanges[0].messages)

    api.not_stored = [404] * 6
    await line.say(2, "And here?", File("note.txt", "text/plain", b"The code is 4712."))
    await line.read(2)
    await line.say(2, "Try again")
    await line.read(2, 2)
    assert ["The code is 4712." in json.dumps(each.messages) for each in model.exchanges[1:]] == [False, True]


async def test_a_mails_subject_is_read_and_an_automatic_reply_is_not_answered(line, api, site):
    def mail(number, text, subject, auto_reply=False):
        email = {"subject": subject, "auto_reply": auto_reply}
        return api.add(number, text, content_type="incoming_email", content_attributes={"email": email})

    await line.tell(mail(1, "I am away until Monday.", "Out of office", auto_reply=True))
    await line.tell(mail(2, "Where is it?", "Order 4711"))
    await line.tell(mail(3, None, "Please cancel order 4712"))
    texts = [message["text"] for message in await line.stored("user")]
    assert texts == ["Subject: Order 4711\nWhere is it?", "Subject: Please cancel order 4712"]
    assert "Order 4711" in (await line.read(2))[0]


@pytest.mark.both_stores
async def test_what_was_written_during_a_downtime_is_answered(line, api, site, model):
    await line.say(1, "one")
    await line.delivery("sent")
    await site.stop()
    line.event(1, "two")
    line.event(1, "three")
    for number in (2, 3):
        line.event(number, "before")
        api.add(number, "Let me look", "outgoing", sender=PERSON)
    api.change(3, status="pending")
    line.event(2, "after")
    line.event(3, "after")
    api.add(4, "Parked long ago", created_at=int(time.time()) - 3600)
    for number in range(5, 35):
        api.change(number)
    with turns_held():
        await site.start()
        await line.has_stored("three")

    assert await line.read(1, 2) == ["You said: one", "You said: two | three"]
    assert await line.read(3) == ["You said: after"]
    assert api.conversation(2).status == "open"
    assert len(model.exchanges) == len(await site.sessions()) == 3


async def test_a_waiting_reply_does_not_follow_a_takeover_that_a_downtime_hid(line, api, site):
    line.outage(True)
    await line.say(1, "hello")
    await line.delivery("pending", "sending")
    await site.stop()
    line.outage(False)
    api.change(1, status="open", assignee=PERSON)
    await site.start()

    await until(lambda: with_staff(site))
    await line.delivery("cancelled", "failed")
    assert line.texts(1) == []


async def test_a_person_who_repeats_the_bots_words_takes_over(line, api, site):
    await line.say(1, "one")
    [words] = await line.read(1)
    await line.tell(api.add(1, words, "outgoing", sender=PERSON))
    assert await with_staff(site)


async def test_a_handoff_assigns_the_team(line, api, site):
    await line.connect(site, transfer_team=2)
    await line.say(1, "one")
    await act(site, "takeover", transfer=True)
    await api.until(lambda: api.conversation(1).team == {"id": 2})


async def test_too_many_messages_in_a_conversation_is_no_failure(line, api):
    for _ in range(199):
        api.add(1, "An earlier message", "template")
    await line.say(1, "hello")

    async def error():
        return (await line.delivery("pending")).get("error")

    assert "Too many" in await until(error)
    del api.conversation(1).messages[:100]
    await line.delivery("sent")


async def test_previews_show_typing(line, api, site, model):
    await line.connect(site, previews=True)
    model.hold()
    await line.say(1, "hello")
    await api.until(lambda: api.typing)
    await (await model.next()).reply("Hi")
    await api.until(lambda: api.typing == ["on", "off"])


async def test_catching_up_reads_past_the_latest_page_of_messages(line, api, site):
    await site.stop()
    line.event(1, "one")
    for _ in range(25):
        api.add(1, "A note", "outgoing", sender=PERSON, private=True)
    await site.start()
    assert await line.read(1) == ["You said: one"]


async def test_a_validated_identifier_fills_pins_if_the_channel_trusts_it(line, site, model, api):
    async def fills(chat, *, is_validated):
        payload = api.add(chat, calling(amount=1))
        meta = payload["conversation"]["meta"]
        meta["sender"]["identifier"], meta["hmac_verified"] = "c-1", is_validated
        before = len(line.texts(chat))
        await line.tell(payload)
        return "no such tool" not in (await line.read(chat, before + 1))[-1]

    model.script = obey
    async with Till() as till:
        await till.register(site)
        await site.publish(**draft(), pins=BY_USER, greeting=False)
        assert not await fills(1, is_validated=True)
        await line.connect(site, trust_identity=True)
        assert [await fills(2, is_validated=each) for each in (False, True, None)] == [False, True, False]
        assert till.calls == [{"amount": 1, "customer": "c-1"}]
