"""The part of the Bot API's types that we read. All else in an update is ignored."""

from typing import Any

from msgspec import Struct, field

WANTED_UPDATES = ["message", "callback_query", "stopped_message_generation"]


class Party(Struct):
    """A user or a chat."""

    id: int
    type: str = ""
    is_bot: bool = False
    title: str = ""
    first_name: str = ""
    last_name: str = ""
    username: str = ""
    language_code: str | None = None

    @property
    def name(self) -> str:
        return self.title or f"{self.first_name} {self.last_name}".strip() or self.username


class Entity(Struct):
    type: str
    offset: int
    length: int
    url: str = ""
    language: str = ""
    user: Party | None = None


class File(Struct):
    file_id: str
    file_name: str = ""
    mime_type: str = ""
    file_size: int | None = None
    width: int = 0
    height: int = 0
    title: str = ""
    performer: str = ""


class Origin(Struct):
    sender_user: Party | None = None
    sender_chat: Party | None = None
    chat: Party | None = None
    sender_user_name: str = ""

    @property
    def name(self) -> str:
        party = self.sender_user or self.sender_chat or self.chat
        return party.name if party else self.sender_user_name


class Content(Struct, kw_only=True):
    """What a message, a quotation and a message of another chat have in common."""

    text: str = ""
    entities: list[Entity] = []
    caption: str = ""
    caption_entities: list[Entity] = []
    rich_message: dict[str, Any] | None = None
    origin: Origin | None = None
    forward_origin: Origin | None = None
    photo: list[File] = []
    animation: File | None = None
    audio: File | None = None
    document: File | None = None
    video: File | None = None
    video_note: File | None = None
    voice: File | None = None
    live_photo: dict[str, Any] | None = None
    sticker: dict[str, Any] | None = None
    location: dict[str, Any] | None = None
    venue: dict[str, Any] | None = None
    contact: dict[str, Any] | None = None
    poll: dict[str, Any] | None = None
    checklist: dict[str, Any] | None = None
    dice: dict[str, Any] | None = None
    game: dict[str, Any] | None = None
    invoice: dict[str, Any] | None = None
    story: dict[str, Any] | None = None
    paid_media: dict[str, Any] | None = None
    giveaway: dict[str, Any] | None = None
    web_app_data: dict[str, Any] | None = None


class Button(Struct):
    text: str
    callback_data: str | None = None


class Keyboard(Struct):
    inline_keyboard: list[list[Button]] = []


class Message(Content, kw_only=True):
    chat: Party
    message_id: int = 0
    date: int | None = None
    sender: Party | None = field(default=None, name="from")
    sender_chat: Party | None = None
    message_thread_id: int | None = None
    is_topic_message: bool = False
    direct_messages_topic: dict[str, Any] | None = None
    media_group_id: str | None = None
    reply_to_message: "Message | None" = None
    external_reply: Content | None = None
    quote: Content | None = None
    forum_topic_created: dict[str, Any] | None = None
    migrate_to_chat_id: int | None = None
    migrate_from_chat_id: int | None = None
    reply_markup: Keyboard | None = None

    @property
    def speaker(self) -> Party:
        """For an anonymous admin or a channel, `from` is only a placeholder."""
        return self.sender_chat or self.sender or self.chat

    @property
    def buttons(self) -> list[Button]:
        return [button for row in self.reply_markup.inline_keyboard for button in row] if self.reply_markup else []

    @property
    def replied_to(self) -> "Message | None":
        """Every message in a topic seems to reply to the notice that opened it."""
        earlier = self.reply_to_message
        return earlier if earlier and earlier.forum_topic_created is None else None


class StoppedDraft(Struct):
    chat: Party
    message_thread_id: int | None = None


class CallbackQuery(Struct):
    id: str
    sender: Party = field(name="from")
    message: Message | None = None
    """The bot's own message, which has the button."""
    data: str | None = None


class Update(Struct):
    update_id: int
    message: Message | None = None
    callback_query: CallbackQuery | None = None
    stopped_message_generation: StoppedDraft | None = None
