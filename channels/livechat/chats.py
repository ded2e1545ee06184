"""LiveChat's chats and events, and what they mean for a session."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from channels.catch_up import Record, Reply, Said
from channels.contract import Json
from channels.kit import buttons
from channels.kit.rest import Answer
from engine.messages import Attachment, Inbound, Signal

CAPTION_SECONDS = 2
"""The widget sends each file, and the text that goes with them, as an event of its own."""

_FREE_TEXT_FIELDS = ("question", "textarea", "subject")


class User(Struct):
    id: str
    type: str = ""
    name: str | None = None
    visibility: str = "all"
    present: bool = True

    @property
    def can_answer(self) -> bool:
        """A supervisor only watches."""
        return self.type == "agent" and is_person(self.id) and self.visibility == "all"


class FormField(Struct):
    type: str = ""
    label: str = ""
    answer: Any = None


class Postback(Struct):
    id: str = ""


class Event(Struct):
    id: str
    type: str
    created_at: datetime | None = None
    author_id: str = ""
    visibility: str = "all"
    custom_id: str | None = None
    deleted: bool = False
    text: str = ""
    alternative_text: str = ""
    name: str = "file"
    url: str | None = None
    content_type: str = "application/octet-stream"
    size: int | None = None
    form_type: str = ""
    fields: tuple[FormField, ...] = ()
    postback: Postback | None = None
    """Set if the message is the label of a pressed button."""


class Thread(Struct):
    id: str
    active: bool = True
    user_ids: tuple[str, ...] | None = None
    events: tuple[Event, ...] = ()


class Chat(Struct):
    id: str
    thread: Thread
    users: tuple[User, ...] = ()

    @property
    def present(self) -> list[User]:
        """The users of earlier threads are listed too, and a thread may still name one who has left it."""
        ids = self.thread.user_ids
        return [user for user in self.users if user.present and (ids is None or user.id in ids)]

    @property
    def is_with_a_person(self) -> bool:
        return any(user.can_answer for user in self.present)

    def has(self, bot_id: str) -> bool:
        return any(user.id == bot_id for user in self.present)


class _Timed(Struct):
    created_at: datetime | None = None


class _Last(Struct):
    event: _Timed


class _Summary(Struct):
    id: str
    last_thread_summary: Thread | None = None
    users: tuple[User, ...] = ()
    last_event_per_type: dict[str, _Last] = {}


class _Page(Struct):
    chats_summary: list[_Summary]
    next_page_id: str | None = None


async def running_chats(call: Callable[[str, Json], Awaitable[Answer]], since: float = 0) -> list[Chat]:
    """The chats in which something has happened `since`, without their events. A hundred cost one call."""
    found = []
    query: Json | None = {"filters": {"active": True}, "limit": 100}
    while query:
        page = (await call("list_chats", query)).read(_Page)
        for summary in page.chats_summary:
            times = [last.event.created_at for last in summary.last_event_per_type.values()]
            if summary.last_thread_summary and (not times or any(_is_after(time, since) for time in times)):
                found.append(Chat(summary.id, summary.last_thread_summary, summary.users))
        query = {"page_id": page.next_page_id} if page.next_page_id else None
    return found


def signal(chat_id: str, action: Literal["takeover", "handback"], **more: Any) -> Signal:
    return Signal(chat_id, action, address={"to": chat_id}, **more)


def from_customer(chat_id: str, thread_id: str, event: Event, name: str | None = None) -> Inbound | None:
    text = _text(event)
    files = (Attachment(event.name, event.content_type, event.size, source=event.url),) if _is_file(event) else ()
    if not _is_public(event) or not (text or files):
        return None
    return Inbound(
        chat_id,
        text,
        files,
        dedupe=f"{chat_id}:{thread_id}:{event.id}",
        user_id=event.author_id,
        user_name=name,
        address={"to": chat_id},
        quiet_seconds=CAPTION_SECONDS if files and not text else 0,
        choice=buttons.choice_in(event.postback.id) if event.postback else None,
        written_at=event.created_at.timestamp() if event.created_at else None,
    )


def read_thread(chat: Chat, bot_id: str, earliest: float = 0) -> Record:
    """Read the whole of a thread that the bot is in. The bot owns the chat unless a person is in it too."""
    customer = next((user for user in chat.users if user.type == "customer"), None)
    if customer is None:
        return Record(chat.id, ())
    names = {user.id: user.name for user in chat.users}
    record: list[Said] = []
    for event in (each for each in chat.thread.events if _is_public(each) and _is_after(each.created_at, earliest)):
        if event.author_id == customer.id:
            if message := from_customer(chat.id, chat.thread.id, event, customer.name):
                record.append(message)
        # The id shows our earlier bots too.
        elif event.author_id == bot_id or (event.custom_id or "").startswith("rep_"):
            record.append(Reply(event.custom_id or ""))
        elif event.type == "message" and is_person(event.author_id):
            answer = {"text": event.text, "user_name": names.get(event.author_id), "user_id": customer.id}
            record.append(signal(chat.id, "takeover", dedupe=f"{chat.id}:{chat.thread.id}:{event.id}", **answer))
    action: Literal["takeover", "handback"] = "takeover" if chat.is_with_a_person else "handback"
    return Record(chat.id, record, signal(chat.id, action, user_id=customer.id))


def is_person(agent_id: str) -> bool:
    """A person's id is an e-mail address, unlike that of a bot or a customer."""
    return "@" in agent_id


def _is_after(time: datetime | None, moment: float) -> bool:
    return time is None or time.timestamp() >= moment


def _is_public(event: Event) -> bool:
    return event.visibility == "all" and not event.deleted


def _is_file(event: Event) -> bool:
    return event.type == "file" and bool(event.url)


def _text(event: Event) -> str:
    """A form before the chat counts if it holds a question, and not only a name and an address."""
    if event.type == "filled_form" and event.form_type == "prechat":
        asked = [field for field in event.fields if field.type in _FREE_TEXT_FIELDS and isinstance(field.answer, str)]
        return "\n".join(f"{field.label} {field.answer}".strip() for field in asked if field.answer.strip())
    return {"message": event.text, "file": event.alternative_text}.get(event.type, "")
