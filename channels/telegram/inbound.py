"""Which updates concern the bot, and in which session."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from channels.contract import Host
from channels.kit import buttons
from channels.telegram import content
from channels.telegram.presses import Press
from channels.telegram.updates import CallbackQuery, Message, Party, Update
from engine.contacts.links import CODE
from engine.messages import Address, Inbound, Signal

log = logging.getLogger(__name__)

ALBUM_SECONDS = 1.0
GENERAL_TOPIC = 1

_COMMANDS: dict[str, Literal["greet", "new", "stop"]] = {"/start": "greet", "/new": "new", "/stop": "stop"}
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def place(chat: int, topic: int | None = None) -> Address:
    """The address of a chat or topic. Its "to" is also the session's key."""
    if topic in (None, GENERAL_TOPIC):
        return {"to": str(chat), "chat": chat}
    return {"to": f"{chat}/{topic}", "chat": chat, "topic": topic}


def migration(old: int, new: int) -> Signal:
    """The signal for a group that has become a supergroup. Telegram tells of that in both chats, and on a send."""
    return Signal(str(old), "move", f"move:{old}:{new}", is_group=True, address=place(new), new_key=str(new))


class Reader:
    def __init__(self, bot_id: int, username: Callable[[], Awaitable[str]], host: Host) -> None:
        self._bot_id = bot_id
        self._username = username
        self._host = host

    async def read(self, raw: Any) -> Sequence[Inbound | Signal | Press]:
        try:
            update = msgspec.convert(raw, Update)
            # Update ids start anew, at random, after a week of silence.
            dedupe = f"{self._bot_id}:{update.update_id}"
            if stopped := update.stopped_message_generation:
                address = place(stopped.chat.id, stopped.message_thread_id)
                return [Signal(address["to"], "stop", f"{dedupe}:{stopped.chat.id}")]
            if query := update.callback_query:
                return [Press(query, _pressed(query, f"{self._bot_id}:press:{query.id}"))]
            if message := update.message:
                return await self._message(message, f"{dedupe}:{message.chat.id}:{message.message_id}")
        except _UNREADABLE as error:
            log.warning("An update from Telegram could not be read: %r", error)
        return []

    async def _message(self, message: Message, dedupe: str) -> list[Inbound | Signal]:
        chat, speaker = message.chat, message.speaker
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            return [migration(message.migrate_from_chat_id or chat.id, message.migrate_to_chat_id or chat.id)]
        if speaker.is_bot:
            return []
        command, addressee, rest = _command(message)
        if addressee and addressee != await self._username():
            return []
        address = _address(message)
        sender = _sender(speaker, message, address)
        if choice := self._label_in_reply(message):
            typed = Inbound(address["to"], message.text, dedupe=dedupe, written_at=message.date, **sender)
            return [replace(typed, last_question=choice)]
        text, files = content.read(message, self._bot_id)
        quiet = ALBUM_SECONDS if message.media_group_id else 0
        inbound = Inbound(
            address["to"], text, tuple(files), dedupe, quiet_seconds=quiet, written_at=message.date, **sender
        )
        if action := _COMMANDS.get(command):
            signal = Signal(address["to"], action, f"{dedupe}{command}", **sender)
            if action == "greet" and CODE.fullmatch(rest):
                return [replace(signal, action="link", text=rest)]
            if action == "greet" and rest:
                inbound = replace(inbound, text=f"[Opened the chat with the start parameter: {rest}]")
            return [signal, inbound] if rest or files else [signal]
        if not text and not files:
            return []
        if not inbound.is_group:
            return [inbound]
        is_for_us = bool(command) or await self._is_addressed(message)
        if message.media_group_id:  # An album has its mention on one item.
            return [*await self._host.hold(f"{chat.id}:{message.media_group_id}", inbound, is_addressed=is_for_us)]
        return [inbound] if is_for_us else []

    def _label_in_reply(self, message: Message) -> str | None:
        """The choice whose label is typed in reply to its own message. In a group, only so would the bot read it."""
        earlier, typed = message.replied_to, message.text.strip().casefold()
        offered = earlier.buttons if earlier and earlier.speaker.id == self._bot_id else []
        return next((buttons.choice_in(each.callback_data) for each in offered if each.text.casefold() == typed), None)

    async def _is_addressed(self, message: Message) -> bool:
        if (earlier := message.replied_to) and earlier.speaker.id == self._bot_id:
            return True
        for entity in message.entities or message.caption_entities:
            if entity.user and entity.user.id == self._bot_id:
                return True
            if entity.type in ("mention", "bot_command"):
                name = content.covered(message.text or message.caption, entity).partition("@")[2]
                if name and name.lower() == await self._username():
                    return True
        mentions = _rich_mentions(message.rich_message)
        return bool(mentions) and not mentions.isdisjoint({self._bot_id, await self._username()})


def _pressed(query: CallbackQuery, dedupe: str) -> Inbound | None:
    if not (query.message and (choice := buttons.choice_in(query.data))):
        return None
    address = _address(query.message)
    label = next((each.text for each in query.message.buttons if each.callback_data == query.data), "")
    return Inbound(address["to"], label, dedupe=dedupe, choice=choice, **_sender(query.sender, query.message, address))


def _sender(speaker: Party, message: Message, address: Address) -> dict[str, Any]:
    return {
        "user_id": str(speaker.id),
        "user_name": speaker.name or None,
        "is_group": message.chat.type in ("group", "supergroup") and not message.direct_messages_topic,
        "language": speaker.language_code,
        "address": address,
    }


def _address(message: Message) -> Address:
    if topic := message.direct_messages_topic:
        number = int(topic["topic_id"])
        return {"to": f"{message.chat.id}/{number}", "chat": message.chat.id, "direct_topic": number}
    # Outside a topic, the thread id only marks a chain of replies.
    address = place(message.chat.id, message.message_thread_id if message.is_topic_message else None)
    return {**address, "reply_to": message.message_id} if is_shared(address) and message.message_id else address


def is_shared(address: Address) -> bool:
    """Whether the address is a group's. Only private chats have positive ids."""
    return bool(address["chat"] < 0)


def _command(message: Message) -> tuple[str, str, str]:
    """The command with which a message begins, the bot that it names, and the text after it."""
    text = message.text or message.caption
    for entity in (message.entities or message.caption_entities)[:1]:
        if entity.type == "bot_command" and entity.offset == 0 and not message.forward_origin:
            command, _, addressee = text[: entity.length].lower().partition("@")
            return command, addressee, text[entity.length :].strip()
    return "", "", ""


def _rich_mentions(node: Any) -> set[str | int]:
    if not isinstance(node, dict):
        return set().union(*map(_rich_mentions, node)) if isinstance(node, list) else set()
    if node.get("type") == "mention":
        return {node["username"].lstrip("@").lower()}
    if node.get("type") == "text_mention":
        return {msgspec.convert(node["user"], Party).id}
    return _rich_mentions(list(node.values()))
