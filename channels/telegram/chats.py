"""The calls that write into a chat."""

from contextlib import suppress

from telegram import InputFile
from telegram.error import BadRequest

from channels.contract import Json
from channels.telegram.bot import Bot
from channels.telegram.parts import Part
from engine.messages import Address


class Chats:
    def __init__(self, bot: Bot, link_previews: bool) -> None:
        self._bot = bot
        self._links = None if link_previews else {"is_disabled": True}

    async def post(self, address: Address, part: Part, *, first: bool) -> int:
        """Gives the message's id. In a group, the `first` part of a reply points to its question."""
        question = address.get("reply_to") if first else None
        common = _destination(address) | {
            "reply_parameters": question and {"message_id": question, "allow_sending_without_reply": True},
            "reply_markup": part.keyboard,
        }
        if part.picture:
            with suppress(BadRequest):  # Telegram could not fetch the picture. The card's words still count.
                caption = {"caption": part.text, "caption_entities": part.entities or None}
                return _id_of(await self._bot.call("sendPhoto", photo=part.picture, **caption, **common))
        return _id_of(await self._write("sendMessage", part, link_preview_options=self._links, **common))

    async def post_file(self, address: Address, name: str, content: bytes) -> None:
        """A picture goes as a document too, since Telegram would scale a photo down."""
        await self._bot.call("sendDocument", **_destination(address), document=InputFile(content, name))

    async def set_keyboard(self, chat: int, message: int, keyboard: Json) -> None:
        await self._bot.call("editMessageReplyMarkup", chat_id=chat, message_id=message, reply_markup=keyboard)

    async def edit(self, chat: int, message: int, part: Part) -> None:
        options = {"link_preview_options": self._links, "reply_markup": part.keyboard}
        try:
            await self._write("editMessageText", part, chat_id=chat, message_id=message, **options)
        except BadRequest as error:
            if "not modified" not in error.message:
                raise

    async def draft(self, address: Address, number: int, part: Part) -> None:
        await self._write("sendMessageDraft", part, **_target(address), draft_id=number, can_stop=True)

    async def typing(self, address: Address) -> None:
        await self._bot.call("sendChatAction", **_target(address), action="typing")

    async def delete(self, chat: int, message: int) -> None:
        await self._bot.call("deleteMessage", chat_id=chat, message_id=message)

    async def _write(self, method: str, part: Part, **parameters: object) -> object:
        try:
            return await self._bot.call(method, text=part.text, entities=part.entities or None, **parameters)
        except BadRequest as error:
            if not part.entities or "not modified" in error.message or "not found" in error.message:
                raise
        return await self._bot.call(method, text=part.plain().text, **parameters)


def _target(address: Address) -> Json:
    return {"chat_id": address["chat"], "message_thread_id": address.get("topic")}


def _destination(address: Address) -> Json:
    return {**_target(address), "direct_messages_topic_id": address.get("direct_topic")}


def _id_of(sent: object) -> int:
    return int(sent.get("message_id", 0)) if isinstance(sent, dict) else 0
