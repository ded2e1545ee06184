"""A bot's webhook."""

import asyncio
import hmac
import time

from channels.contract import Webhook
from channels.telegram.bot import Bot
from channels.telegram.config import GENERATED
from channels.telegram.updates import WANTED_UPDATES
from engine.errors import Unauthorized, Upstream

RECENT_ERROR_SECONDS = 3600


class Hook:
    """Without a `url`, registering and removing it are the operator's business."""

    def __init__(self, bot: Bot, secret: str, url: str | None) -> None:
        self._bot = bot
        self._secret = secret
        self._url = url
        self._registering = asyncio.Lock()
        self._registered = False

    def verify(self, webhook: Webhook) -> None:
        given = webhook.headers.get("x-telegram-bot-api-secret-token", "")
        if not hmac.compare_digest(given.encode(errors="replace"), self._secret.encode()):
            raise Unauthorized("unauthorized", "The webhook's secret token is missing or wrong.")

    async def register(self) -> None:
        """Register the webhook only once, since Telegram refuses a second call within a second."""
        async with self._registering:
            if self._url and not self._registered:
                await self._bot.call(
                    "setWebhook", url=self._url, secret_token=self._secret, allowed_updates=WANTED_UPDATES
                )
                self._registered = True

    async def remove(self) -> None:
        if self._url and (await self._bot.call("getWebhookInfo")).get("url") == self._url:
            await self._bot.call("deleteWebhook")

    async def check(self) -> str:
        """Gives the end of a sentence that says the bot works, or raises what is wrong with the webhook."""
        await self.register()
        info = await self._bot.call("getWebhookInfo") or {}
        if not self._url and self._secret.startswith(GENERATED):
            problem = (
                "No webhook can be registered. Set STELLWERK_PUBLIC_URL to an HTTPS address, or use polling, "
                "or give the channel a webhook_secret and call setWebhook with it yourself."
            )
        elif self._url and info.get("url") != self._url:
            problem = "Another program has changed this bot's webhook. Stop it, and restart Stellwerk."
        elif not info.get("url"):
            return "gets no messages until you call setWebhook with the channel's webhook_secret."
        elif info.get("pending_update_count") and time.time() - info.get("last_error_date", 0) < RECENT_ERROR_SECONDS:
            problem = f"Telegram cannot deliver to the webhook: {info.get('last_error_message')}. Check your proxy."
        elif "callback_query" not in (info.get("allowed_updates") or WANTED_UPDATES):
            return "is connected by webhook, but gets no presses until you add callback_query to its allowed_updates."
        else:
            return "is connected by webhook."
        raise Upstream("channel_failed", problem)
