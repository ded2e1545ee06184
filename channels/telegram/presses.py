"""A press of a button: storing it, and showing the person that it has arrived."""

from contextlib import suppress
from dataclasses import dataclass

from telegram.error import TelegramError

from channels.contract import Host
from channels.kit import buttons
from channels.telegram.bot import Bot
from channels.telegram.chats import Chats
from channels.telegram.parts import keyboard
from channels.telegram.updates import CallbackQuery
from engine.base.tasks import Tasks
from engine.messages import Inbound


@dataclass(frozen=True)
class Press:
    query: CallbackQuery
    inbound: Inbound | None
    """None for a button that is no choice."""


class Presses:
    def __init__(self, host: Host, bot: Bot, chats: Chats) -> None:
        self._host = host
        self._bot = bot
        self._chats = chats
        self._tasks = Tasks()

    async def take(self, press: Press) -> None:
        """Returns once the press is on disk."""
        label = await self._host.press(press.inbound) if press.inbound else None
        self._tasks.start(self._acknowledge(press.query, label))

    async def close(self) -> None:
        await self._tasks.cancel()

    async def _acknowledge(self, query: CallbackQuery, label: str | None) -> None:
        """A button spins until it is answered. A press leaves no message, so the keyboard becomes its trace."""
        with suppress(TelegramError):
            await self._bot.call("answerCallbackQuery", callback_query_id=query.id)
        if label and (message := query.message):
            with suppress(TelegramError):
                trace = keyboard({"pressed": buttons.pressed_label(label)})
                await self._chats.set_keyboard(message.chat.id, message.message_id, trace)
