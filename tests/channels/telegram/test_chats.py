"""Commands, groups, topics and albums."""

import asyncio
import io
import json
import time
from zipfile import ZipFile

import pytest

from engine.messages.notices import notice
from tests.channels.test_contract import PICTURE
from tests.people import contact
from tests.standins.telegram import BOT, Refusal
from tests.timing import turns_held
from tests.traces import traces

GROUP, SUPERGROUP = -5, -1001234567890
BEN = {"id": 2, "is_bot": False, "first_name": "Ben", "last_name": "Ott", "language_code": "de"}


def pictures(exchange):
    return json.dumps(exchange.messages).count('"type": "image_url"')


async def test_start_greets_in_the_contacts_language_without_the_model(line, model):
    await line.write(2, "/start", sender=BEN)
    assert await line.read(2) == [notice("greeting", "de")]
    assert not model.exchanges


async def test_a_start_parameter_reaches_the_model_after_one_greeting(line, site):
    await site.publish()
    await line.write(1, "/start order_123")
    greeting, reply = await line.read(1, 2)
    assert greeting == notice("greeting", "en")
    assert "order_123" in reply


@pytest.mark.both_stores
async def test_new_forgets_what_was_said_and_its_redelivery_does_not(line, model):
    await line.say(1, "one")
    await line.read(1)
    command = await line.say(1, "/new")
    await line.read(1, 2)
    await line.say(1, "two")
    await line.read(1, 3)
    await line.deliver(command)
    await line.say(1, "/price three")
    assert (await line.read(1, 4))[1:3] == [notice("new_session", "en"), "You said: two"]
    assert model.exchanges[-1].texts() == ["two", "/price three"]


@pytest.mark.both_stores
async def test_a_run_of_commands_keeps_to_the_contacts_limit_and_makes_one_session(line, site):
    await line.connect(site, messages_per_minute=2)
    for text in ("/new", "/start") * 3:
        await line.say(1, text)
    await line.say(1, "hello")
    assert await line.read(1, 3) == [notice("new_session", "en"), notice("greeting", "en"), "You said: hello"]
    assert len(await site.sessions()) == 1


@pytest.mark.parametrize("how", ["command", "button"])
async def test_stop_ends_the_turn_and_delivers_its_text(line, api, site, model, how):
    await line.connect(site, previews=True)
    model.hold()
    await line.say(1, "Tell a story")
    await (await model.next()).say("Once upon")
    (draft,) = await api.until(lambda: api.calls["sendMessageDraft"])
    pressed = {"chat": {"id": 1, "type": "private"}, "draft_id": draft["draft_id"]}
    await line.post_update(
        line.update(1, "/stop") if how == "command" else {"update_id": 1, "stopped_message_generation": pressed}
    )
    assert await line.read(1) == ["Once upon"]
    assert [message["receipt"]["status"] for message in await line.stored("user")] == ["stopped"]


async def test_in_a_group_only_what_is_meant_for_the_bot_is_stored(line):
    own = {"message_id": 1, "chat": {"id": GROUP}, "from": BOT, "text": "Hi"}
    named = [{"type": "text_mention", "offset": 0, "length": 4, "user": BOT}]
    rich = {"blocks": [{"type": "paragraph", "text": [{"type": "mention", "text": "you", "username": "Shop_Bot"}]}]}
    for text in ("chatter", "@shop_bot_two hello", "/new@other_bot", "mail me at a@shop_bot"):
        await line.write(GROUP, text)
    assert await line.stored("user") == []

    for text in ("😀 @shop_bot hello", "/price@Shop_Bot", "/price"):
        await line.write(GROUP, text)
    await line.write(GROUP, "thanks", reply_to_message=own)
    await line.write(GROUP, "Shop, help", entities=named)
    await line.write(GROUP, rich_message=rich)
    assert len(await line.stored("user")) == 6


async def test_speakers_are_named_and_the_reply_points_to_its_question(line, api, model):
    await line.write(GROUP, "@Shop_Bot one")
    await line.read(GROUP)
    placeholder = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    await line.write(GROUP, "@Shop_Bot two", sender=placeholder, sender_chat={"id": GROUP, "title": "Tea Club"})
    await line.read(GROUP, 2)
    question = await line.write(GROUP, "@Shop_Bot three", sender=BEN)
    await line.read(GROUP, 3)
    for text, name in zip(model.exchanges[-1].texts(), ("Ada", "Tea Club", "Ben Ott"), strict=True):
        assert name in text
    assert api.chats[GROUP][-1]["reply_parameters"]["message_id"] == question["message_id"]


async def test_only_real_topics_get_a_thread_id_and_a_session_of_their_own(line, api, site):
    opening = {"message_id": 7, "chat": {"id": SUPERGROUP}, "from": BOT, "forum_topic_created": {"name": "Help"}}
    topic = {"message_thread_id": 7, "is_topic_message": True, "reply_to_message": opening}
    await line.write(SUPERGROUP, "not a reply to the bot", **topic)
    general, reply_chain = {"message_thread_id": 1, "is_topic_message": True}, {"message_thread_id": 44}
    for number, fields in enumerate([topic, {}, general, reply_chain], 1):
        await line.write(SUPERGROUP, "@Shop_Bot hello", **fields)
        await line.read(SUPERGROUP, number)
    assert [message.get("message_thread_id") for message in api.chats[SUPERGROUP]] == [7, None, None, None]
    assert (len(await site.sessions()), len(await line.stored("user"))) == (2, 4)


@pytest.mark.both_stores
@pytest.mark.parametrize("told_by", ["old chat", "new chat", "refused send"])
async def test_a_group_that_becomes_a_supergroup_keeps_its_session_and_its_reply(line, api, site, model, told_by):
    model.hold()
    await line.write(GROUP, "@Shop_Bot one")
    first = await model.next()
    api.chats[SUPERGROUP] = []
    api.refusals[GROUP] = Refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=SUPERGROUP)
    if told_by == "old chat":
        await line.write(GROUP, migrate_to_chat_id=SUPERGROUP)
    elif told_by == "new chat":
        await line.write(SUPERGROUP, migrate_from_chat_id=GROUP)
    await first.reply("First")
    assert await line.read(SUPERGROUP) == ["First"]

    await line.write(SUPERGROUP, "@Shop_Bot two")
    assert (await model.next()).texts("assistant") == ["First"]
    assert len(await site.sessions()) == 1


@pytest.mark.parametrize("chat", [1, GROUP])
async def test_an_album_is_one_turn_with_all_its_photos(line, site, model, chat, monkeypatch):
    monkeypatch.setattr("channels.telegram.inbound.ALBUM_SECONDS", 0.1)
    await site.profile(inputs=["image"])
    await site.publish(greeting=False)
    with turns_held():
        for fields in ({}, {"caption": "@Shop_Bot which one?"}, {}):
            sizes = [line.upload(b"thumbnail", width=90, height=90), line.upload(PICTURE, width=800, height=800)]
            await line.write(chat, photo=sizes, media_group_id="a", **fields)
    await line.write(GROUP, photo=sizes, media_group_id="not for the bot")
    await line.delivery("sent")

    (exchange,) = model.exchanges
    assert pictures(exchange) == len(await line.stored("user")) == 3
    assert "which one?" in line.texts(chat)[0]


@pytest.mark.both_stores
async def test_a_groups_album_outlasts_a_restart_and_one_for_others_is_not_kept(line, site):
    async def photo(album, caption):
        await line.write(GROUP, photo=[line.upload(PICTURE, width=9, height=9)], media_group_id=album, caption=caption)

    await photo("a", "The first \ud83d")
    await photo("b", "Zq7among4us")
    await site.restart()
    upkeep = site.app.channel_cleanup
    await upkeep.drop_held()
    await photo("a", "@Shop_Bot which one?")
    assert [message["text"][:9] for message in await line.stored("user")] == ["The first", "@Shop_Bot"]

    assert "held_messages" in await traces(site, "Zq7among4us")
    await upkeep.drop_held()
    assert "held_messages" not in await traces(site, "Zq7among4us")


@pytest.mark.both_stores
async def test_an_albums_waiting_items_are_exported_with_their_sender_alone(line, site):
    for chat in (7, 8):
        await line.say(chat, "Hello")
    photo = [line.upload(PICTURE, width=9, height=9)]
    sender = {"sender": {"id": 7, "is_bot": False, "first_name": "Ada"}}
    await line.write(GROUP, photo=photo, media_group_id="a", caption="Mine \ud83d", **sender)

    async def export(user):
        found = await contact(site, channel="line", agent="shop", user_id=user)
        return ZipFile(io.BytesIO((await site.admin.post(f"/api/contacts/{found['id']}/export", json={})).content))

    [item] = json.loads((await export("7")).read("waiting.json"))
    assert (item["text"], len(item["attachments"])) == ("Mine \ufffd", 1)
    assert "waiting.json" not in (await export("8")).namelist()


async def test_a_file_that_telegram_will_not_hand_out_is_named_as_not_read(line, site):
    await site.profile(inputs=["file"])
    await site.publish(greeting=False)
    await line.write(1, document=line.upload(bytes(21 << 20), file_name="big_one.txt", mime_type="text/plain"))
    (reply,) = await line.read(1)
    assert reply.endswith(f"{notice('attachment_not_read', 'en')} big_one.txt")


async def test_many_chats_at_once_stay_under_the_bots_rate_limit(line, api):
    """It is 30 a second. The stand-in's own count would also blame a stall, after which waiting sends go together."""
    chats, began = range(1, 61), time.monotonic()
    await asyncio.gather(*(line.say(chat, "hello") for chat in chats))
    await api.until(lambda: len(api.calls["sendMessage"]) >= 60)
    assert time.monotonic() - began > 1
    assert [await line.read(chat) for chat in chats] == [["You said: hello"]] * 60


async def test_formatting_that_is_refused_after_all_is_left_out(line, api, model):
    api.faults["sendMessage", 1].append(Refusal(400, "Bad Request: entity URL is invalid: Wrong HTTP URL"))
    await line.say(1, "**see** [this](https://example.com/a)")
    assert await line.read(1) == ["You said: see this\nhttps://example.com/a"]
    assert api.chats[1][0]["link_preview_options"] == {"is_disabled": True}
