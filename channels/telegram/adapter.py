"""The Telegram adapter."""

import asyncio
import hmac
import json
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress

from telegram.error import BadRequest, ChatMigrated, NetworkError, TelegramError

from channels import downloads
from channels.contract import Adapter, Envelope, Frame, Host, Json, Rate, Received, Shown, Webhook
from channels.telegram import TelegramChannel, previews
from channels.telegram.bot import POLL_SECONDS, Bot, explain, outcome
from channels.telegram.chats import Chats
from channels.telegram.inbound import Reader, is_shared, migration, place
from channels.telegram.parts import Part, render
from engine.errors import Unauthorized, Upstream
from engine.messages import Address, Attachment, Inbound, Signal
from engine.outcomes import Outcome, Retry, Sent

WANTED_UPDATES = ["message", "stopped_message_generation"]
SHORTEST_EMPTY_POLL = 0.25
RECENT_ERROR_SECONDS = 3600

_MENUS = {
    None: {"new": "Start a new conversation", "stop": "Stop the answer"},
    "de": {"new": "Ein neues Gespräch beginnen", "stop": "Die Antwort anhalten"},
}


class Telegram(Adapter[Part]):
    def __init__(self, config: TelegramChannel, host: Host) -> None:
        assert config.bot_token and config.webhook_secret
        self._config = config
        self._host = host
        self._secret = config.webhook_secret.encode()
        self._bot = Bot(config.bot_token, config.api_url, host.guard)
        self._chats = Chats(self._bot, config.link_previews)
        self._reader = Reader(int(config.bot_token.partition(":")[0]), self._username)
        self._me: Json | None = None

    async def receive(self, webhook: Webhook) -> Received:
        given = webhook.headers.get("x-telegram-bot-api-secret-token", "")
        if not hmac.compare_digest(given.encode(errors="replace"), self._secret):
            raise Unauthorized("unauthorized", "The webhook's secret token is missing or wrong.")
        try:
            update = json.loads(webhook.body)
        except (ValueError, RecursionError):
            return Received()
        return Received(await self._reader.read(update))

    def render(self, markdown: str) -> Sequence[Part]:
        return render(markdown)

    async def send(self, envelope: Envelope, part: Part) -> Outcome:
        address = envelope.address
        try:
            if preview := _preview_message(envelope):
                with suppress(BadRequest):  # Someone has deleted it.
                    await self._chats.edit(address["chat"], preview, part)
                    return Sent()
            await self._chats.post(address, part, first=envelope.marker.endswith("-0"))
        except ChatMigrated as moved:
            await self._host.accept([migration(address["chat"], moved.new_chat_id)])
            return Retry("The group has become a supergroup.", 0, address=place(moved.new_chat_id))
        except TelegramError as error:
            return outcome(error)
        return Sent()

    async def find(self, envelope: Envelope) -> bool | None:
        """A bot cannot read a chat. But an edit can be repeated without a double."""
        return False if _preview_message(envelope) else None

    def rates(self, address: Address) -> Sequence[Rate]:
        chat = f"chat:{address['chat']}"
        return Rate(chat, 4, burst=5) if is_shared(address) else Rate(chat, 1, burst=5), Rate("bot", 1 / 30, burst=30)

    async def preview(self, frame: Frame) -> Shown:
        return await previews.show(self._chats, frame)

    async def end_preview(self, frame: Frame, *, replaced: bool) -> None:
        if not replaced:
            await previews.remove(self._chats, frame)

    async def download(self, attachment: Attachment) -> AsyncIterator[bytes]:
        with _explained():
            file = await self._bot.call("getFile", file_id=attachment.source)
        url = f"{self._bot.base_file_url}/{file.get('file_path')}"
        async for chunk in downloads.fetch(self._host.guard, url, configured=self._config.api_url):
            yield chunk

    async def run(self) -> None:
        with _explained():
            await self._username()
            if self._config.mode == "polling":
                await self._bot.call("deleteWebhook")
            elif self._host.webhook_url:
                await self._bot.call(
                    "setWebhook",
                    url=self._host.webhook_url,
                    secret_token=self._config.webhook_secret,
                    allowed_updates=WANTED_UPDATES,
                )
            await self._offer_commands()
            if self._config.mode == "polling":
                await self._poll()
        self._host.report(None)

    async def check(self) -> str:
        with _explained():
            me = await self._bot.call("getMe")
            hook = await self._bot.call("getWebhookInfo")
        if problem := self._webhook_problem(hook):
            raise Upstream("channel_failed", problem)
        groups = (
            "In groups it answers mentions, replies and commands."
            if me.get("can_read_all_group_messages")
            else "To see mentions in a group, it must be an admin there, or have privacy mode off."
        )
        return f"The bot https://t.me/{me.get('username')} is connected by {self._config.mode}. {groups}"

    async def remove(self) -> None:
        """Only a webhook that we registered, and that is still ours."""
        if self._config.mode == "webhook" and self._host.webhook_url:
            with _explained():
                if (await self._bot.call("getWebhookInfo")).get("url") == self._host.webhook_url:
                    await self._bot.call("deleteWebhook")

    def _webhook_problem(self, hook: Json) -> str | None:
        if self._config.mode == "polling":
            return None
        if not hook.get("url"):
            return (
                "Telegram knows no webhook for this bot. Set STELLWERK_PUBLIC_URL to an HTTPS address, "
                "or call setWebhook yourself with the channel's webhook_secret, or use polling."
            )
        if self._host.webhook_url and hook["url"] != self._host.webhook_url:
            return "Another program has pointed this bot's webhook at itself. Stop it, and restart Stellwerk."
        if hook.get("pending_update_count") and time.time() - hook.get("last_error_date", 0) < RECENT_ERROR_SECONDS:
            return f"Telegram cannot deliver to the webhook: {hook.get('last_error_message')}. Check your proxy."
        return None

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
        offset, wait = None, 0  # The first answer comes at once, and shows that the channel works.
        while True:
            asked = time.monotonic()
            updates = await self._bot.call("getUpdates", offset=offset, timeout=wait, allowed_updates=WANTED_UPDATES)
            if not isinstance(updates, list):
                raise NetworkError("something that is no list of updates. Check the channel's api_url.")
            self._host.report(None)
            batch: list[Inbound | Signal] = []
            for update in updates:
                batch += await self._reader.read(update)
            await self._host.accept(batch)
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
