"""The calls that write into a chat."""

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
        sent = await self._write(
            "sendMessage",
            part,
            **_target(address),
            direct_messages_topic_id=address.get("direct_topic"),
            link_preview_options=self._links,
            reply_parameters=question and {"message_id": question, "allow_sending_without_reply": True},
        )
        return int(sent.get("message_id", 0)) if isinstance(sent, dict) else 0

    async def edit(self, chat: int, message: int, part: Part) -> None:
        try:
            await self._write(
                "editMessageText", part, chat_id=chat, message_id=message, link_preview_options=self._links
            )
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
