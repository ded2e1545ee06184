"""Typing, drafts and edits, none of which may cost the answer."""

import pytest

from channels.telegram import previews
from tests.site import ok
from tests.standins.telegram import Refusal, covered, flood

GROUP = -5


@pytest.fixture
async def line(line, site, model, monkeypatch):
    for pause in ("DRAFT_SECONDS", "EDIT_SECONDS"):
        monkeypatch.setattr(previews, pause, 0.01)
    await line.connect(site, previews=True)
    model.hold()
    return line


async def begin(line, model, chat, text):
    await line.write(chat, "@Shop_Bot hello")
    exchange = await model.next()
    await exchange.say(text)
    return exchange


async def drafted(api, text):
    await api.until(lambda: any(draft["text"] == text for draft in api.calls["sendMessageDraft"]))


async def test_a_private_chat_shows_typing_then_one_draft_then_the_message(line, api, model):
    await line.write(1, "hello")
    await api.until(lambda: api.calls["sendChatAction"])
    exchange = await model.next()
    await exchange.say("See [the")
    await drafted(api, "See [the")
    await exchange.say(" shop](https://example.com)")
    await drafted(api, "See the shop")
    await exchange.reply(".")
    assert await line.read(1) == ["See the shop."]
    assert len({draft["draft_id"] for draft in api.calls["sendMessageDraft"]}) == 1


async def test_a_superseded_draft_is_taken_back(line, api, site, model):
    await site.publish(greeting=False, message_mode="APPEND")
    first = await begin(line, model, 1, "123 has shipped")
    await drafted(api, "123 has shipped")
    await line.write(1, "sorry, 124")
    await first.end()
    await drafted(api, "…")
    await (await model.next()).reply("124 is packed")
    assert await line.read(1) == ["124 is packed"]


async def test_a_groups_preview_becomes_the_first_part_and_its_code_goes_on_in_the_next(line, api, model):
    exchange = await begin(line, model, GROUP, "```python\nx = 1\n")
    assert await line.read(GROUP) == ["x = 1"]
    await exchange.say("x = 1\n")
    await api.until(lambda: line.texts(GROUP) == ["x = 1\nx = 1"])
    await exchange.reply("x = 1\n" * 998 + "```")
    await line.delivery("sent")

    code = [covered(message["text"], *message["entities"]) for message in api.chats[GROUP]]
    assert len(code) == 2
    assert "\n".join(code).splitlines() == ["x = 1"] * 1000


async def test_previews_give_way_to_a_flood_limit_and_the_answer_arrives_whole(line, api, model):
    exchange = await begin(line, model, GROUP, "One")
    await line.read(GROUP)
    api.faults["editMessageText", GROUP] += [flood(280), flood(1)]
    await exchange.say(" two")
    await api.until(lambda: api.calls["editMessageText"])
    await exchange.reply(" three")
    await line.delivery("sent")
    assert line.texts(GROUP) == ["One two three"]
    assert [edit["text"] for edit in api.calls["editMessageText"]] == ["One two", *["One two three"] * 2]


@pytest.mark.parametrize("mishap", ["none", "deleted", "unanswered"])
async def test_a_preview_that_holds_the_whole_answer_leaves_one_message(line, api, model, mishap):
    exchange = await begin(line, model, GROUP, "**All**")
    await line.read(GROUP)
    if mishap == "deleted":
        api.chats[GROUP].clear()
    elif mishap == "unanswered":
        api.faults["editMessageText", GROUP].append("lost")
    await exchange.end()
    assert await line.delivery("sent", "failed") == {"status": "sent"}
    assert line.texts(GROUP) == ["All"]


async def test_a_chat_without_drafts_still_gets_the_answer(line, api, model):
    api.faults["sendMessageDraft", 1].append(Refusal(400, "Bad Request: TEXTDRAFT_PEER_INVALID"))
    exchange = await begin(line, model, 1, "One")
    await drafted(api, "One")
    await exchange.reply(" two")
    assert await line.read(1) == ["One two"]


async def test_a_preview_is_removed_when_the_staff_take_over(line, api, site, model):
    await begin(line, model, GROUP, "Half an")
    await line.read(GROUP)
    (session,) = await site.sessions()
    ok(await site.admin.post(f"/api/sessions/{session['id']}/takeover", json={}))
    await api.until(lambda: "Half an" not in line.texts(GROUP))


async def test_a_turn_that_resumes_after_a_restart_keeps_its_preview(line, api, site, model):
    exchange = await begin(line, model, GROUP, "Half")
    await line.read(GROUP)
    await exchange.say(" an")
    await api.until(lambda: api.calls["editMessageText"])
    await site.restart()
    await (await model.next()).reply("The whole answer")
    await line.delivery("sent")
    assert line.texts(GROUP) == ["The whole answer"]
