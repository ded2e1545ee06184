"""The Telegram adapter."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from contextlib import contextmanager, suppress

from telegram.error import BadRequest, ChatMigrated, NetworkError, TelegramError

from channels import downloads
from channels.contract import Adapter, Envelope, Frame, Host, Json, Rate, Received, Shown, Shows, Webhook
from channels.telegram import previews
from channels.telegram.bot import POLL_SECONDS, Bot, explain, outcome
from channels.telegram.chats import Chats
from channels.telegram.config import TelegramConfig
from channels.telegram.hook import Hook
from channels.telegram.inbound import Reader, is_shared, migration, place
from channels.telegram.parts import Part, arrange, render
from channels.telegram.presses import Press, Presses
from channels.telegram.updates import WANTED_UPDATES
from engine.base.units import MEGABYTE
from engine.errors import Unavailable, Upstream
from engine.messages import Address, Attachment, Card, Choice, Inbound, Signal
from engine.outcomes import Outcome, Rejected, Retry, Sent

SHORTEST_EMPTY_POLL = 0.25
SHOWS = Shows(choices=True, cards=True, file_bytes=50 * MEGABYTE)

_MENUS = {
    None: {"new": "Start a new conversation", "stop": "Stop the answer"},
    "de": {"new": "Ein neues Gespräch beginnen", "stop": "Die Antwort anhalten"},
}


class Telegram(Adapter[Part]):
    def __init__(self, config: TelegramConfig, host: Host) -> None:
        assert config.bot_token and config.webhook_secret
        self._config = config
        self._host = host
        self._bot = Bot(config.bot_token, config.api_url, host.guard)
        self._hook = Hook(self._bot, config.webhook_secret, host.webhook_url if config.mode == "webhook" else None)
        self._chats = Chats(self._bot, config.link_previews)
        self._presses = Presses(host, self._bot, self._chats)
        self._reader = Reader(int(config.bot_token.partition(":")[0]), self._username, host)
        self._me: Json | None = None

    async def receive(self, webhook: Webhook) -> Received:
        self._hook.verify(webhook)
        try:
            update = json.loads(webhook.body)
        except (ValueError, RecursionError):
            return Received()
        await self._take([update])
        return Received()

    def render(self, markdown: str) -> Sequence[Part]:
        return render(markdown)

    def shows(self, address: Address) -> Shows:
        return SHOWS

    def arrange(self, texts: Sequence[Part], cards: Sequence[Card], choices: Sequence[Choice]) -> Sequence[Part]:
        return arrange(texts, cards, choices)

    async def send(self, envelope: Envelope, part: Part) -> Outcome:
        return await self._outcome_of(self._write(envelope, part), envelope.address)

    async def send_file(self, envelope: Envelope, file: Attachment, content: bytes) -> Outcome:
        return await self._outcome_of(self._chats.post_file(envelope.address, file.name, content), envelope.address)

    async def find(self, envelope: Envelope) -> bool | None:
        """A bot cannot read a chat. But an edit can be repeated without a double."""
        return False if _preview_message(envelope) else None

    def rates(self, address: Address) -> Sequence[Rate]:
        chat = f"chat:{address['chat']}"
        return Rate(chat, 4, burst=5) if is_shared(address) else Rate(chat, 1, burst=5), Rate("bot", 1 / 30, burst=15)

    def address_of(self, chat: str) -> Address | None:
        match = re.fullmatch(r"(-?[0-9]{1,18})(?:/([0-9]{1,9}))?", chat)
        return place(int(match[1]), int(match[2]) if match[2] else None) if match else None

    async def invitation(self, code: str) -> str:
        with _explained():
            return f"https://t.me/{await self._username()}?start={code}"

    async def preview(self, frame: Frame) -> Shown:
        return await previews.show(self._chats, frame)

    async def end_preview(self, frame: Frame, *, replaced: bool) -> None:
        if not replaced:
            await previews.remove(self._chats, frame)

    async def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        try:
            file = await self._bot.call("getFile", file_id=attachment.source)
        except TelegramError as error:
            kind = Upstream if isinstance(outcome(error), Rejected) else Unavailable
            raise kind("download_failed", explain(error)) from None
        url = f"{self._bot.base_file_url}/{file.get('file_path')}"
        async for chunk in downloads.fetch(self._host.guard, url, configured=self._config.api_url):
            yield chunk

    async def run(self) -> None:
        with _explained():
            await self._username()
            await self._offer_commands()
            if self._config.mode == "polling":
                await self._host.exclusively(self._poll)
            else:
                await self._hook.register()

    async def check(self) -> str:
        with _explained():
            me = await self._bot.call("getMe") or {}
            how = "is connected by polling." if self._config.mode == "polling" else await self._hook.check()
        groups = (
            "In groups it answers mentions, replies and commands."
            if me.get("can_read_all_group_messages")
            else "To see mentions in a group, it must be an admin there, or have privacy mode off."
        )
        return f"The bot https://t.me/{me.get('username')} {how} {groups}"

    async def remove(self) -> None:
        with _explained():
            await self._hook.remove()

    async def close(self) -> None:
        await self._presses.close()

    async def _write(self, envelope: Envelope, part: Part) -> None:
        if preview := _preview_message(envelope):
            with suppress(BadRequest):  # Someone has deleted the preview.
                await self._chats.edit(envelope.address["chat"], preview, part)
                return
        await self._chats.post(envelope.address, part, first=envelope.part == 0)

    async def _outcome_of(self, sending: Awaitable[None], address: Address) -> Outcome:
        try:
            await sending
        except ChatMigrated as moved:
            await self._host.accept([migration(address["chat"], moved.new_chat_id)])
            return Retry("The group has become a supergroup.", 0, address=place(moved.new_chat_id))
        except TelegramError as error:
            return outcome(error)
        return Sent()

    async def _take(self, updates: list[object]) -> None:
        """Returns once all are on disk, in their order."""
        batch: list[Inbound | Signal] = []
        for item in [item for update in updates for item in await self._reader.read(update)]:
            if isinstance(item, Press):
                await self._host.accept(batch)
                await self._presses.take(item)
                batch = []
            else:
                batch.append(item)
        await self._host.accept(batch)

    async def _username(self) -> str:
        if self._me is None:
            with _explained():
                self._me = await self._bot.call("getMe") or {}
        return str(self._me.get("username", "")).lower()

    async def _offer_commands(self) -> None:
        """The menu is a convenience, and one that the operator has set stays."""
        with suppress(TelegramError):
            if not await self._bot.call("getMyCommands"):
                for language, menu in _MENUS.items():
                    commands = [{"command": name, "description": text} for name, text in menu.items()]
                    await self._bot.call("setMyCommands", commands=commands, language_code=language)

    async def _poll(self) -> None:
        """Asking for the next updates acknowledges the last ones, so those must be on disk by then."""
        await self._bot.call("deleteWebhook")
        offset, wait = None, 0  # The first answer comes at once, and shows that the channel works.
        while True:
            asked = time.monotonic()
            updates = await self._bot.call("getUpdates", offset=offset, timeout=wait, allowed_updates=WANTED_UPDATES)
            if not isinstance(updates, list):
                raise NetworkError("something that is no list of updates. Check the channel's api_url.")
            self._host.report(None)
            await self._take(updates)
            # An old offset would swallow all updates if their ids start anew below it.
            offset = updates[-1]["update_id"] + 1 if updates else None
            if wait and not updates:
                await asyncio.sleep(asked + SHORTEST_EMPTY_POLL - time.monotonic())
            wait = POLL_SECONDS


def _preview_message(envelope: Envelope) -> int | None:
    state = envelope.preview or {}
    return state.get("message") if state.get("chat") == envelope.address["chat"] else None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except TelegramError as error:
        raise Upstream("channel_failed", explain(error)) from None
