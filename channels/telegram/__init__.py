"""Telegram bots, by long polling or by webhook."""

from typing import Any

from channels.contract import Adapter, Host
from channels.telegram.config import TelegramConfig


class TelegramChannel(TelegramConfig):
    def adapter(self, host: Host) -> Adapter[Any]:
        from channels.telegram.adapter import Telegram

        return Telegram(self, host)


CHANNELS = [TelegramChannel]
