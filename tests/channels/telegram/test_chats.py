"""Commands, groups, topics and albums."""

import asyncio
import json

import pytest

from engine.notices import notice
from tests.channels.test_contract import PICTURE
from tests.standins.telegram import BOT, Refusal

GROUP, SUPERGROUP = -5, -1001234567890
BEN = {"id": 2, "is_bot": False, "first_name": "Ben", "last_name": "Ott", "language_code": "de"}


def pictures(exchange):
    return json.dumps(exchange.messages).count('"type": "image_url"')


async def test_start_greets_in_the_contacts_language_without_the_model(bot, model):
    await bot.write(2, "/start", sender=BEN)
    assert await bot.read(2) == [notice("greeting", "de")]
    assert not model.exchanges


async def test_a_start_parameter_reaches_the_model_after_one_greeting(bot, site):
    await site.publish()
    await bot.write(1, "/start order_123")
    greeting, reply = await bot.read(1, 2)
    assert greeting == notice("greeting", "en")
    assert "order_123" in reply


@pytest.mark.both_stores
async def test_new_forgets_what_was_said_and_its_redelivery_does_not(bot, model):
    await bot.say(1, "one")
    await bot.read(1)
    command = await bot.say(1, "/new")
    await bot.read(1, 2)
    await bot.say(1, "two")
    await bot.read(1, 3)
    await bot.deliver(command)
    await bot.say(1, "/price three")
    assert (await bot.read(1, 4))[1:3] == [notice("new_session", "en"), "You said: two"]
    assert model.exchanges[-1].texts() == ["two", "/price three"]


@pytest.mark.both_stores
async def test_a_run_of_commands_keeps_to_the_contacts_limit_and_makes_one_session(bot, site):
    await bot.connect(site, messages_per_minute=2)
    for text in ("/new", "/start") * 3:
        await bot.say(1, text)
    await bot.say(1, "hello")
    assert await bot.read(1, 3) == [notice("new_session", "en"), notice("greeting", "en"), "You said: hello"]
    assert len(await site.sessions()) == 1


@pytest.mark.parametrize("how", ["command", "button"])
async def test_stop_ends_the_turn_and_delivers_its_text(bot, api, site, model, how):
    await bot.connect(site, previews=True)
    model.hold()
    await bot.say(1, "Tell a story")
    await (await model.next()).say("Once upon")
    (draft,) = await api.until(lambda: api.calls["sendMessageDraft"])
    pressed = {"chat": {"id": 1, "type": "private"}, "draft_id": draft["draft_id"]}
    await bot.post_update(
        bot.update(1, "/stop") if how == "command" else {"update_id": 1, "stopped_message_generation": pressed}
    )
    assert await bot.read(1) == ["Once upon"]
    assert [message["receipt"]["status"] for message in await bot.stored("user")] == ["stopped"]


async def test_in_a_group_only_what_is_meant_for_the_bot_is_stored(bot):
    own = {"message_id": 1, "chat": {"id": GROUP}, "from": BOT, "text": "Hi"}
    named = [{"type": "text_mention", "offset": 0, "length": 4, "user": BOT}]
    rich = {"blocks": [{"type": "paragraph", "text": [{"type": "mention", "text": "you", "username": "Shop_Bot"}]}]}
    for text in ("chatter", "@shop_bot_two hello", "/new@other_bot", "mail me at a@shop_bot"):
        await bot.write(GROUP, text)
    assert await bot.stored("user") == []

    for text in ("😀 @shop_bot hello", "/price@Shop_Bot", "/price"):
        await bot.write(GROUP, text)
    await bot.write(GROUP, "thanks", reply_to_message=own)
    await bot.write(GROUP, "Shop, help", entities=named)
    await bot.write(GROUP, rich_message=rich)
    assert len(await bot.stored("user")) == 6


async def test_speakers_are_named_and_the_reply_points_to_its_question(bot, api, model):
    await bot.write(GROUP, "@Shop_Bot one")
    await bot.read(GROUP)
    placeholder = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    await bot.write(GROUP, "@Shop_Bot two", sender=placeholder, sender_chat={"id": GROUP, "title": "Tea Club"})
    await bot.read(GROUP, 2)
    question = await bot.write(GROUP, "@Shop_Bot three", sender=BEN)
    await bot.read(GROUP, 3)
    for text, name in zip(model.exchanges[-1].texts(), ("Ada", "Tea Club", "Ben Ott"), strict=True):
        assert name in text
    assert api.chats[GROUP][-1]["reply_parameters"]["message_id"] == question["message_id"]


async def test_only_real_topics_get_a_thread_id_and_a_session_of_their_own(bot, api, site):
    opening = {"message_id": 7, "chat": {"id": SUPERGROUP}, "from": BOT, "forum_topic_created": {"name": "Help"}}
    topic = {"message_thread_id": 7, "is_topic_message": True, "reply_to_message": opening}
    await bot.write(SUPERGROUP, "not a reply to the bot", **topic)
    general, reply_chain = {"message_thread_id": 1, "is_topic_message": True}, {"message_thread_id": 44}
    for number, fields in enumerate([topic, {}, general, reply_chain], 1):
        await bot.write(SUPERGROUP, "@Shop_Bot hello", **fields)
        await bot.read(SUPERGROUP, number)
    assert [message.get("message_thread_id") for message in api.chats[SUPERGROUP]] == [7, None, None, None]
    assert (len(await site.sessions()), len(await bot.stored("user"))) == (2, 4)


@pytest.mark.both_stores
@pytest.mark.parametrize("told_by", ["old chat", "new chat", "refused send"])
async def test_a_group_that_becomes_a_supergroup_keeps_its_session_and_its_reply(bot, api, site, model, told_by):
    model.hold()
    await bot.write(GROUP, "@Shop_Bot one")
    first = await model.next()
    api.chats[SUPERGROUP] = []
    api.refusals[GROUP] = Refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=SUPERGROUP)
    if told_by == "old chat":
        await bot.write(GROUP, migrate_to_chat_id=SUPERGROUP)
    elif told_by == "new chat":
        await bot.write(SUPERGROUP, migrate_from_chat_id=GROUP)
    await first.reply("First")
    assert await bot.read(SUPERGROUP) == ["First"]

    await bot.write(SUPERGROUP, "@Shop_Bot two")
    assert (await model.next()).texts("assistant") == ["First"]
    assert len(await site.sessions()) == 1


@pytest.mark.parametrize("chat", [1, GROUP])
async def test_an_album_is_one_turn_with_all_its_photos(bot, site, model, chat, monkeypatch):
    monkeypatch.setattr("channels.telegram.inbound.ALBUM_SECONDS", 3)  # The machine may be busy.
    await site.profile(inputs=["image"])
    await site.publish(greeting=False)
    for fields in ({}, {"caption": "@Shop_Bot which one?"}, {}):
        sizes = [bot.upload(b"thumbnail", width=90, height=90), bot.upload(PICTURE, width=800, height=800)]
        await bot.write(chat, photo=sizes, media_group_id="a", **fields)
    await bot.write(GROUP, photo=sizes, media_group_id="not for the bot")
    await bot.delivery("sent")

    (exchange,) = model.exchanges
    assert pictures(exchange) == len(await bot.stored("user")) == 3
    assert "which one?" in bot.texts(chat)[0]


async def test_a_file_that_telegram_will_not_hand_out_is_named_as_not_read(bot, site):
    await site.profile(inputs=["file"])
    await site.publish(greeting=False)
    await bot.write(1, document=bot.upload(bytes(21 << 20), file_name="big_one.txt", mime_type="text/plain"))
    (reply,) = await bot.read(1)
    assert reply.endswith(f"{notice('attachment_not_read', 'en')} big_one.txt")


async def test_many_chats_at_once_stay_under_the_bots_rate_limit(bot, api):
    chats = range(1, 51)
    await asyncio.gather(*(bot.say(chat, "hello") for chat in chats))
    assert [await bot.read(chat) for chat in chats] == [["You said: hello"]] * 50
    assert api.floods == 0


async def test_formatting_that_is_refused_after_all_is_left_out(bot, api, model):
    api.faults["sendMessage", 1].append(Refusal(400, "Bad Request: entity URL is invalid: Wrong HTTP URL"))
    await bot.say(1, "**see** [this](https://example.com/a)")
    assert await bot.read(1) == ["You said: see this\nhttps://example.com/a"]
    assert api.chats[1][0]["link_preview_options"] == {"is_disabled": True}
