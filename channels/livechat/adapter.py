"""The LiveChat adapter. A session is a chat, which lasts over all of one customer's threads."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import partial

from cachetools import LRUCache
from msgspec import Struct

from channels import downloads
from channels.catch_up import Reading, Record
from channels.contract import Adapter, Envelope, Frame, Host, Json, Received, Shown, Shows, Webhook
from channels.kit.rest import Failed, Upload, outcome_of
from channels.livechat import chats, plain, rich, webhooks
from channels.livechat.api import Api
from channels.livechat.bot import Bot
from channels.livechat.chats import Chat, Thread
from channels.livechat.config import LiveChatConfig
from channels.livechat.rich import Part
from channels.livechat.webhooks import Notification
from engine.base.units import MEGABYTE
from engine.errors import Unavailable
from engine.messages import Address, Attachment, Card, Choice, Inbound, Signal
from engine.outcomes import Outcome, Rejected, Retry, Sent
from engine.sessions.catch_ups import Gap

SHOWS = Shows(choices=True, cards=True, file_bytes=10 * MEGABYTE)
MOST_CHATS = 10_000
TYPING_SECONDS = 10
READING_SECONDS = 6
"""LiveChat waits about ten seconds for a webhook's answer."""

_TRANSFER_ADVICE = "Set transfer_group to a group that the bot is not in."


class _Threads(Struct):
    threads: list[Thread]


class _Uploaded(Struct):
    url: str


class LiveChat(Adapter[Part]):
    def __init__(self, config: LiveChatConfig, host: Host) -> None:
        self._config = config
        self._host = host
        self._api = Api(config, host)
        self._bot = Bot(config, host, self._api)
        self.catch_up_seconds = config.catch_up_minutes * 60
        self._setting_up = asyncio.Lock()
        self._threads = LRUCache[str, str](MOST_CHATS)
        """By chat, the last thread that was routed to the bot."""

    async def run(self) -> None:
        await self.check()
        self._host.listening()

    async def missed(self, gap: Gap) -> AsyncIterator[Reading]:
        """LiveChat gives a webhook up after a minute. Each call is billed, so a quiet chat is not read."""
        bot_id = (await self._host.recall()).get("bot_id", "")

        async def read(chat_id: str) -> list[Record]:
            chat = await self._get_chat(chat_id, bot_id)
            return [chats.read_thread(chat, bot_id, gap.earliest)] if chat else []

        for summary in await chats.running_chats(self._api.as_bot, gap.since):
            if summary.has(bot_id):
                yield partial(read, summary.id)

    async def check(self) -> str:
        async with self._setting_up:
            await self._host.exclusively(self._set_up)
        groups = ", ".join(map(str, self._config.groups))
        works = f"The bot {self._config.bot_name!r} accepts chats in group {groups}, and its webhooks are registered."
        if self._config.transfer_group in (None, *self._config.groups):
            return f"{works} A handoff may come back to it. {_TRANSFER_ADVICE}"
        return works

    async def pause(self) -> None:
        await self._bot.set_status("not_accepting_chats")

    async def remove(self) -> None:
        await self._bot.retire()

    async def close(self) -> None:
        await self._api.close()

    async def receive(self, webhook: Webhook) -> Received:
        notification = webhooks.verified(webhook.body, self._config.webhook_secret or "")
        if not (notification and (bot_id := await self._bot.id(among=notification.present))):
            return Received()
        try:
            await self._host.accept(await self._understand(notification, bot_id))
        except Unavailable:
            self._threads.pop(notification.payload.chat_id, None)  # The redelivery must start the thread again.
            raise
        return Received()

    def render(self, markdown: str) -> list[str]:
        return plain.render(markdown)

    def shows(self, address: Address) -> Shows:
        return SHOWS

    def arrange(self, texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice]) -> list[Part]:
        return rich.arrange(texts, cards, choices)

    async def send(self, envelope: Envelope, part: Part) -> Outcome:
        if isinstance(part, str):
            return await outcome_of(self._send_event(envelope, type="message", text=part))
        try:
            await self._send_event(envelope, type="rich_message", template_id=part.template, elements=part.elements)
        except Failed as failure:
            return await self.send(envelope, part.text) if failure.code == "validation" else failure.outcome
        return Sent()

    async def send_file(self, envelope: Envelope, file: Attachment, content: bytes) -> Outcome:
        try:
            uploaded = (await self._api.as_bot("upload_file", Upload("file", file, content))).read(_Uploaded)
        except Failed as failure:  # An upload shows nowhere, so its outcome is never in doubt.
            return failure.outcome if isinstance(failure.outcome, Rejected) else Retry(failure.message)
        return await outcome_of(self._send_event(envelope, type="file", url=uploaded.url))

    async def find(self, envelope: Envelope) -> bool | None:
        with suppress(Failed):
            answer = await self._api.as_bot("list_threads", {"chat_id": envelope.address["to"]})
            threads = answer.read(_Threads).threads
            return any(event.custom_id == envelope.marker for thread in threads for event in thread.events)
        return None

    def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        return downloads.fetch(self._host.guard, attachment.source or "", configured=self._config.api_url)

    async def preview(self, frame: Frame) -> Shown:
        await self._show_typing(frame.address, True)
        return Shown(pause=TYPING_SECONDS)

    async def end_preview(self, frame: Frame, *, replaced: bool) -> None:
        await self._show_typing(frame.address, False)

    async def transfer(self, address: Address, *, to_staff: bool) -> Outcome:
        if not to_staff:
            return await outcome_of(self._bot.take(address["to"]))
        body: Json = {"id": address["to"], "ignore_agents_availability": True}
        if self._config.transfer_group is not None:
            body["target"] = {"type": "group", "ids": [self._config.transfer_group]}
        return await outcome_of(self._api.as_bot("transfer_chat", body))

    async def _send_event(self, envelope: Envelope, **fields: object) -> None:
        event = {**fields, "visibility": "all", "custom_id": envelope.marker}
        await self._api.as_bot("send_event", {"chat_id": envelope.address["to"], "event": event})

    async def _set_up(self) -> None:
        for chat_id in await self._bot.set_up():
            await self._read_back(chat_id, await self._bot.id() or "")

    async def _understand(self, notification: Notification, bot_id: str) -> Sequence[Inbound | Signal]:
        payload = notification.payload
        chat_id, chat, event = payload.chat_id, payload.chat, payload.event
        match notification.action:
            case "incoming_chat" if chat and chat.has(bot_id):
                await self._read(chat, bot_id)
            case "incoming_event" if event and event.author_id != bot_id and not chats.is_person(event.author_id):
                if chat_id and (message := chats.from_customer(chat_id, payload.thread_id, event)):
                    return [*self._thread_start(notification), message]
            case "chat_transferred" if bot_id in payload.transferred_to.agent_ids:
                if payload.requester_id == bot_id:
                    self._host.report(f"LiveChat gave a handed-over chat back to the bot. {_TRANSFER_ADVICE}")
                if not await self._read_back(chat_id, bot_id):
                    return [chats.signal(chat_id, "handback")]
            case "user_removed_from_chat" if chats.is_person(payload.user_id):
                await self._read_back(chat_id, bot_id)
            case "chat_transferred":
                return await self._taken(chat_id)
            case "user_added_to_chat" if payload.user and payload.user.can_answer:
                return await self._taken(chat_id)
        return ()

    def _thread_start(self, notification: Notification) -> Sequence[Signal]:
        """LiveChat routes each thread anew, and a message may come before the webhook that says so."""
        chat_id, thread_id = notification.payload.chat_id, notification.payload.thread_id
        if self._threads.get(chat_id) == thread_id or any(map(chats.is_person, notification.present or ())):
            return ()
        self._threads[chat_id] = thread_id
        return [chats.signal(chat_id, "handback")]

    async def _taken(self, chat_id: str) -> Sequence[Signal]:
        return [chats.signal(chat_id, "takeover")] if await self._host.knows(chat_id) else ()

    async def _read_back(self, chat_id: str, bot_id: str) -> bool:
        """Read what was said in a chat while the bot was away and got no events. False if that has to wait."""
        try:
            chat = await asyncio.wait_for(self._get_chat(chat_id, bot_id), READING_SECONDS)
        except (Failed, TimeoutError):
            return False
        if chat:
            await self._read(chat, bot_id)
        return True

    async def _read(self, chat: Chat, bot_id: str) -> None:
        await self._host.accept_record(chats.read_thread(chat, bot_id))
        self._threads[chat.id] = chat.thread.id

    async def _get_chat(self, chat_id: str, bot_id: str) -> Chat | None:
        """None if the chat has ended, or the bot is not in it."""
        try:
            chat = (await self._api.as_bot("get_chat", {"chat_id": chat_id})).read(Chat)
        except Failed as failure:
            if isinstance(failure.outcome, Rejected) and not failure.outcome.by_credentials:
                return None
            raise
        return chat if chat.thread.active and chat.has(bot_id) else None

    async def _show_typing(self, address: Address, is_typing: bool) -> None:
        await outcome_of(self._api.as_bot("send_typing_indicator", {"chat_id": address["to"], "is_typing": is_typing}))
