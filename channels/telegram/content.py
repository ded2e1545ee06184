"""What a person sent, as text and attachments for the model."""

import mimetypes
from collections.abc import Iterator
from typing import Any

import msgspec

from channels.telegram.updates import Content, Entity, File, Message
from engine.messages import Attachment
from engine.sessions.refusals import WAITING_CHARACTERS

Files = list[Attachment]

_MEDIA_TYPES = {
    "photo": "image/jpeg",
    "voice": "audio/ogg",
    "voice_note": "audio/ogg",
    "audio": "audio/mpeg",
    "animation": "video/mp4",
    "video": "video/mp4",
    "video_note": "video/mp4",
    "document": "application/octet-stream",
}
_MARKS = {"code": "`", "strikethrough": "~~"}
"""The styles that change what a text means."""


def read(message: Message, bot_id: int) -> tuple[str, Files]:
    """The message, below what it replies to. Both are empty for a service notice."""
    files: Files = []
    text = _own(message, files)
    if not text and not files:
        return "", []
    context = []
    if earlier := message.replied_to:
        author = "you" if earlier.speaker.id == bot_id else earlier.speaker.name
        context.append((f"In reply to {author}", _own(earlier, files)))
    if other := message.external_reply:
        author = other.origin.name if other.origin else "someone"
        context.append((f"In reply to {author} in another chat", _own(other, files)))
    if message.quote:
        context.append(("Quoting this part", _own(message.quote, files)))
    for label, quoted in reversed(context):
        # What is only referred to must not get a message refused as too long.
        lines = "".join(f"\n> {line}" for line in quoted.splitlines())
        room = max(WAITING_CHARACTERS - len(text) - len(label) - 10, 0)
        text = f"[{label}]{lines if len(lines) <= room else lines[:room] + ' […]'}\n\n{text}"
    return text.rstrip(), files


def covered(text: str, entity: Entity) -> str:
    data = text.encode("utf-16-le", "replace")
    return data[2 * entity.offset : 2 * (entity.offset + entity.length)].decode("utf-16-le", "replace")


def _own(content: Content, files: Files) -> str:
    photo = content.photo or msgspec.convert((content.live_photo or {}).get("photo", []), list[File])
    if photo:
        files.append(_attachment("photo", _largest(photo)))
    # An animation is also listed as a document.
    kind = next(
        (k for k in ("animation", "voice", "audio", "video", "video_note", "document") if getattr(content, k)), ""
    )
    if kind:
        files.append(_attachment(kind, getattr(content, kind)))
    lines = [
        f"[Forwarded from {content.forward_origin.name}]" if content.forward_origin else "",
        *_descriptions(content),
        _rich(content.rich_message, files) if content.rich_message else "",
        _marked(content.text or content.caption, content.entities or content.caption_entities),
    ]
    return "\n".join(filter(None, lines))


def _largest(sizes: list[File]) -> File:
    return max(reversed(sizes), key=lambda size: size.width * size.height)


def _attachment(kind: str, file: File) -> Attachment:
    media_type = file.mime_type or mimetypes.guess_type(file.file_name)[0] or _MEDIA_TYPES[kind]
    ending = ".ogg" if media_type == "audio/ogg" else mimetypes.guess_extension(media_type) or ""
    name = file.file_name or (" - ".join(filter(None, (file.performer, file.title))) or kind) + ending
    return Attachment(name, media_type, file.file_size, source=file.file_id)


def _marked(text: str, entities: list[Entity]) -> str:
    """The text with what its entities hide, as Markdown."""
    marks: list[tuple[int, int, str]] = []
    for number, entity in enumerate(entities, 1):
        if entity.type == "text_link":
            before, after = "[", f"]({entity.url})"
        elif entity.type == "pre":
            before, after = f"```{entity.language}\n", "\n```"
        elif entity.type.endswith("blockquote"):
            before, after = "“", "”"
        elif not (before := (after := _MARKS.get(entity.type, ""))):
            continue
        marks += [(entity.offset, number, before), (entity.offset + entity.length, -number, after)]
    if not marks:
        return text
    data, pieces, done = text.encode("utf-16-le", "replace"), [], 0
    for place, _, mark in sorted(marks):
        pieces += [data[2 * done : 2 * place].decode("utf-16-le", "replace"), mark]
        done = place
    return "".join(pieces) + data[2 * done :].decode("utf-16-le", "replace")


def _descriptions(content: Content) -> Iterator[str]:
    if venue := content.venue:
        yield f"[Place: {_fields(venue, 'title', 'address')}, at {_position(venue['location'])}]"
    elif location := content.location:
        yield f"[{'Live location' if 'live_period' in location else 'Location'}: {_position(location)}]"
    if contact := content.contact:
        yield f"[Contact: {_fields(contact, 'first_name', 'last_name', joint=' ')}, {contact['phone_number']}]"
        yield _fields(contact, "vcard")
    if poll := content.poll:
        yield f"[Poll: {poll['question']}]"
        yield _fields(poll, "description")
        yield from (f"- {option['text']} (votes: {option.get('voter_count', 0)})" for option in poll["options"])
        yield _fields(poll, "explanation")
    if checklist := content.checklist:
        yield f"[Checklist: {checklist['title']}]"
        yield from (f"- [{'x' if task.get('completion_date') else ' '}] {task['text']}" for task in checklist["tasks"])
    for label, thing, names in (
        ("Sticker", content.sticker, ("emoji",)),
        ("Dice", content.dice, ("emoji", "value")),
        ("Game", content.game, ("title", "description", "text")),
        ("Invoice", content.invoice, ("title", "description")),
        ("Giveaway", content.giveaway, ("prize_description",)),
        ("Data from a mini app", content.web_app_data, ("button_text", "data")),
        ("A story, which bots cannot see", content.story, ()),
        ("Paid media, which bots cannot see", content.paid_media, ()),
    ):
        if thing is not None:
            yield f"[{label}: {detail}]" if (detail := _fields(thing, *names)) else f"[{label}]"


def _fields(thing: dict[str, Any], *names: str, joint: str = ", ") -> str:
    return joint.join(str(thing[name]) for name in names if thing.get(name))


def _position(location: dict[str, Any]) -> str:
    return f"latitude {location['latitude']}, longitude {location['longitude']}"


def _rich(node: Any, files: Files) -> str:
    """A rich message's block or text, as Markdown. A kind that is new to us still gives its text."""
    if not isinstance(node, dict):
        return "".join(_rich(item, files) for item in node) if isinstance(node, list) else str(node or "")
    for kind in _MEDIA_TYPES.keys() & node.keys():
        sizes = msgspec.convert(node[kind] if kind == "photo" else [node[kind]], list[File])
        files.append(_attachment(kind, _largest(sizes)))
    text = _rich(node.get("text"), files) or _fields(node, "expression", "alternative_text")
    target = _fields(node, "url", "email_address", "phone_number", "bank_card_number")
    if target and target != text:
        text = f"[{text}]({target})"
    elif node.get("type") == "pre":
        text = f"```{node.get('language', '')}\n{text}\n```"
    elif mark := _MARKS.get(node.get("type", "")):
        text = f"{mark}{text}{mark}"
    lines = [
        _rich(node.get("summary"), files),
        text,
        f"[Location: {_position(node['location'])}]" if "location" in node else "",
        *(_rich(block, files) for block in node.get("blocks", ())),
        *(f"{_bullet(item)} {_rich(item, files)}" for item in node.get("items", ())),
        *(" | ".join(_rich(cell, files) for cell in row) for row in node.get("cells", ())),
        _rich(node.get("caption"), files),
        _rich(node.get("credit"), files),
    ]
    return "\n".join(filter(None, lines))


def _bullet(item: dict[str, Any]) -> str:
    box = (" [x]" if item.get("is_checked") else " [ ]") if item.get("has_checkbox") else ""
    return f"{item.get('label') or '-'}{box}"
