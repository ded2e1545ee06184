"""What a visitor sees of a session. Each field is listed here, so that a field added elsewhere is not shown."""

from typing import Any

from msgspec import Struct

from engine.agents import Snapshot
from engine.errors import Problem
from engine.messages import (
    PUBLIC,
    Attachment,
    Card,
    Choice,
    ChoicesClosed,
    Event,
    Failure,
    Message,
    Ownership,
    Receipt,
    Reply,
    Role,
    Status,
    Text,
    notices,
)
from engine.sessions import ratings
from engine.visitors import ChatPage
from router.http.replies import ErrorDetail, FailedReply
from router.http.responses import frame


class VisitorReceipt(Struct):
    id: str
    status: Status
    reply_id: str | None

    @classmethod
    def of(cls, receipt: Receipt) -> "VisitorReceipt":
        return cls(receipt.id, receipt.status, receipt.reply_id)


class VisitorMessage(Struct, omit_defaults=True):
    id: str
    role: Role
    text: str
    created_at: float
    attachments: tuple[Attachment, ...] = ()
    receipt: VisitorReceipt | None = None
    rating: ratings.Thumb | None = None
    seen: bool = False
    choices: tuple[Choice, ...] = ()
    choices_open: bool = False
    cards: tuple[Card, ...] = ()

    @classmethod
    def of(cls, message: Message, rating: ratings.Thumb | None = None, seen: bool = False) -> "VisitorMessage":
        receipt = VisitorReceipt.of(message.receipt) if message.receipt else None
        said = message.id, message.role, message.text, message.created_at, message.attachments
        return cls(*said, receipt, rating, seen, message.choices, message.choices_open, message.cards)


class History(Struct):
    session: str | None
    """Null until the visitor's first message."""
    messages: list[VisitorMessage]
    before: str | None
    last_event: int
    with_staff: bool
    elsewhere: str | None
    """Set if the visitor has closed sessions, of which no stream tells. It changes when they do."""

    @classmethod
    def of(cls, page: ChatPage) -> "History":
        messages = [VisitorMessage.of(each.message, each.rating, each.is_seen) for each in page.messages]
        if not (session := page.open):
            return cls(None, messages, page.before, 0, False, page.elsewhere)
        return cls(session.id, messages, page.before, session.last_event, session.with_staff, page.elsewhere)


class VisitorReply(Struct, omit_defaults=True):
    id: str
    text: str
    choices: tuple[Choice, ...] = ()
    cards: tuple[Card, ...] = ()
    attachments: tuple[Attachment, ...] = ()


EVENTS = {
    "message": VisitorMessage,
    "receipt": VisitorReceipt,
    "reply": VisitorReply,
    "error": FailedReply,
    "ownership": Ownership,
    "choices_closed": ChoicesClosed,
    "delta": Text,
    "reset": Text,
}


def event_frame(event: Event) -> bytes:
    """The event as a frame of the stream. It is empty for an event that is not for visitors."""
    data: Any
    match event.data if event.name in PUBLIC else None:
        case Text() | Ownership() | ChoicesClosed():
            data = event.data
        case Message():
            data = VisitorMessage.of(event.data)
        case Receipt():
            data = VisitorReceipt.of(event.data)
        case Reply() as reply:
            data = VisitorReply(reply.id, reply.text, reply.choices, reply.cards, reply.attachments)
        case Failure(reply_id=reply_id, message=message):
            data = FailedReply(ErrorDetail("failed", message), reply_id)
        case _:
            return b""
    return frame(data, event.name, event.id)


def as_notice(problem: Problem, snapshot: Snapshot | None, language: str | None) -> Problem:
    """The engine words a refusal for developers, with names and token counts. A visitor gets the notice."""
    if problem.code not in notices.CATALOGUE:
        return problem
    text = snapshot.notice(problem.code, language) if snapshot else notices.notice(problem.code, language)
    return type(problem)(problem.code, text, **problem.details)
