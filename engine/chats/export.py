"""A whole chat, for people or for programs."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct
from sqlalchemy import Connection

from engine.chats import views
from engine.chats.views import WholeCall
from engine.messages import Message
from engine.sessions import transcript

_AUTHORS = {"user": "You", "assistant": "Assistant", "notice": "Notice"}
_OUTCOMES = {"error": " failed", "declined": " was declined"}
_PAGE = 1000


class Export(Struct):
    id: str
    title: str
    created_at: float
    messages: list[Message]
    tool_calls: list[WholeCall]


def gather(conn: Connection, owner: str, chat_id: str) -> Export:
    chat = views.describe(conn, owner, chat_id)
    pages = [transcript.page(conn, chat_id, _PAGE)]
    while before := pages[-1].before:
        pages.append(transcript.page(conn, chat_id, _PAGE, int(before)))
    messages = [message for page in reversed(pages) for message in page.messages]
    return Export(chat_id, chat.title, chat.created_at, messages, views.whole_calls(conn, owner, chat_id))


def markdown(export: Export) -> str:
    return "\n\n".join(_blocks(export)) + "\n"


def _blocks(export: Export) -> Iterator[str]:
    calls: dict[str, list[WholeCall]] = defaultdict(list)
    for call in export.tool_calls:
        calls[call.reply_id].append(call)
    yield f"# {export.title or 'Chat'}"
    for message in export.messages:
        yield f"## {_AUTHORS[message.role]}"
        yield from _calls(calls.pop(message.id, []))
        yield from (f"Attached: {attachment.name}" for attachment in message.attachments)
        if message.text:
            yield message.text
    if calls:
        yield "## Tool calls of replies without text"
        yield from _calls([call for some in calls.values() for call in some])


def _calls(calls: list[WholeCall]) -> Iterator[str]:
    for call in calls:
        yield f"Tool `{call.tool}`{_OUTCOMES.get(call.state, '')}:"
        yield from (_fenced(text) for text in (call.arguments, call.result) if text)


def _fenced(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("``+", text)), default=2) + 1)
    return f"{fence}\n{text}\n{fence}"
