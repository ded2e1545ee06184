"""What a person sent reaches the model whole."""

import io
import json

import msgspec
import pytest

from channels.telegram.content import read
from channels.telegram.updates import Message
from tests.standins.telegram import BOT

ADA = {"id": 1, "is_bot": False, "first_name": "Ada"}
PLACE = {"latitude": 52.5, "longitude": 13.4}
FILE = {"file_id": "f", "file_unique_id": "u"}


def message(**fields):
    return {"message_id": 1, "date": 1, "chat": {"id": 1, "type": "private"}, "from": ADA, **fields}


def seen(**fields):
    text, files = read(msgspec.convert(message(**fields), Message), BOT["id"])
    return text, [(file.name, file.media_type) for file in files]


def entity(kind, offset, length, **fields):
    return {"type": kind, "offset": offset, "length": length, **fields}


def paragraph(text):
    return {"type": "paragraph", "text": text}


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (
            {"text": "😀 here now", "entities": [entity("text_link", 3, 4, url="https://a.example/x")]},
            "😀 [here](https://a.example/x) now",
        ),
        (
            {"text": "56x", "entities": [entity("strikethrough", 0, 1), entity("code", 1, 1), entity("pre", 2, 1)]},
            "~~5~~`6````\nx\n```",
        ),
        (
            {"text": "why?", "reply_to_message": message(text="a\nb", **{"from": BOT}), "quote": {"text": "b"}},
            "[In reply to you]\n> a\n> b\n\n[Quoting this part]\n> b\n\nwhy?",
        ),
        (
            {"text": "true?", "external_reply": {"origin": {"chat": {"id": -1, "title": "News"}}, "location": PLACE}},
            "[In reply to News in another chat]\n> [Location: latitude 52.5, longitude 13.4]\n\ntrue?",
        ),
        ({"text": "Sale", "forward_origin": {"sender_user_name": "Ben"}}, "[Forwarded from Ben]\nSale"),
        ({"location": {**PLACE, "live_period": 60}}, "[Live location: latitude 52.5, longitude 13.4]"),
        (
            {"location": PLACE, "venue": {"location": PLACE, "title": "Café", "address": "Main St 1"}},
            "[Place: Café, Main St 1, at latitude 52.5, longitude 13.4]",
        ),
        (
            {"contact": {"first_name": "Ben", "last_name": "Ott", "phone_number": "+49301", "vcard": "EMAIL:b@x.de"}},
            "[Contact: Ben Ott, +49301]\nEMAIL:b@x.de",
        ),
        (
            {"poll": {"question": "Tea?", "options": [{"text": "Yes", "voter_count": 2}]}},
            "[Poll: Tea?]\n- Yes (votes: 2)",
        ),
        (
            {"checklist": {"title": "Buy", "tasks": [{"text": "Tea", "completion_date": 5}, {"text": "Milk"}]}},
            "[Checklist: Buy]\n- [x] Tea\n- [ ] Milk",
        ),
        ({"sticker": {**FILE, "emoji": "👍"}}, "[Sticker: 👍]"),
        ({"dice": {"emoji": "🎲", "value": 4}}, "[Dice: 🎲, 4]"),
        ({"story": {"id": 1}}, "[A story, which bots cannot see]"),
        ({"new_chat_title": "A notice", "reply_to_message": message(text="a")}, ""),
    ],
)
def test_what_is_not_plain_text_is_put_in_words(fields, text):
    assert seen(**fields) == (text, [])


@pytest.mark.parametrize(
    ("fields", "file"),
    [
        ({"photo": [FILE]}, ("photo.jpg", "image/jpeg")),
        ({"live_photo": {**FILE, "photo": [FILE]}}, ("photo.jpg", "image/jpeg")),
        ({"voice": FILE}, ("voice.ogg", "audio/ogg")),
        ({"audio": {**FILE, "performer": "Ada", "title": "Song"}}, ("Ada - Song.mp3", "audio/mpeg")),
        ({"document": {**FILE, "file_name": "bill.pdf"}}, ("bill.pdf", "application/pdf")),
        ({"animation": FILE, "document": FILE}, ("animation.mp4", "video/mp4")),
        ({"video_note": FILE}, ("video_note.mp4", "video/mp4")),
    ],
)
def test_media_come_with_their_caption_and_also_when_replied_to(fields, file):
    link = [entity("text_link", 0, 4, url="https://a.example")]
    assert seen(caption="this", caption_entities=link, **fields) == ("[this](https://a.example)", [file])
    assert seen(text="what?", reply_to_message=message(**fields)) == ("[In reply to Ada]\n\nwhat?", [file])


def test_a_rich_message_keeps_its_text_links_and_media():
    link = {"type": "url", "text": {"type": "bold", "text": "this"}, "url": "https://a.example"}
    blocks = [
        paragraph(["See ", link, " for ", {"type": "mathematical_expression", "expression": "x^2"}]),
        {"type": "list", "items": [{"label": "1.", "has_checkbox": True, "blocks": [paragraph("Tea")]}]},
        {"type": "table", "cells": [[{"text": "a"}, {}, {"text": "c"}]], "caption": "Prices"},
        {"type": "details", "summary": "More", "blocks": [{"type": "pre", "text": "ls", "language": "sh"}]},
        {"type": "photo", "photo": [FILE], "caption": {"text": "A shoe", "credit": "Ben"}},
        {"type": "not invented yet", "text": "Still read"},
    ]
    assert seen(rich_message={"blocks": blocks}) == (
        "See [this](https://a.example) for x^2\n1. [ ] Tea\na |  | c\nPrices\nMore\n```sh\nls\n```\nA shoe\nBen\n"
        "Still read",
        [("photo.jpg", "image/jpeg")],
    )


def test_what_is_replied_to_never_pushes_a_message_over_the_cap():
    text, _ = seen(text="b" * 4096, reply_to_message=message(text="a" * 4096), quote={"text": "q" * 1024})
    assert len(text) <= 8192
    assert text.endswith(f"[…]\n\n[Quoting this part]\n> {'q' * 1024}\n\n{'b' * 4096}")


async def test_a_voice_message_is_heard(line, site, model):
    import soundfile

    with soundfile.SoundFile(voice := io.BytesIO(), "w", 48_000, 1, "OPUS", format="OGG") as recording:
        recording.buffer_write(bytes(48_000), "int16")
    await site.profile(inputs=["audio"])
    await site.publish(greeting=False)
    await line.write(1, voice=line.upload(voice.getvalue(), duration=1, mime_type="audio/ogg"))
    await line.read(1)
    assert '"input_audio"' in json.dumps(model.exchanges[0].messages)
