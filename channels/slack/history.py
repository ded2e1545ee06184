"""Reading a conversation back: the thread above a mention, and our own markers."""

import asyncio
from collections.abc import AsyncIterator, Mapping

import msgspec

from channels.contract import Envelope, Json
from channels.slack.payloads import MENTION, Event, readable
from channels.slack.people import People
from channels.slack.web_api import Fault, WebApi
from engine.outcomes import Retry

PAGE = 200
MOST_PAGES = 10
LONGEST_WAIT = 15
MOST_NAMES = 30
BACKGROUND_CHARACTERS = 12_000


def metadata(envelope: Envelope) -> Json:
    return {"event_type": "stellwerk_part", "event_payload": {"marker": envelope.marker}}


async def find(api: WebApi, envelope: Envelope) -> bool | None:
    if envelope.file:  # A file can carry no marker.
        return None
    address, preview = envelope.address, (envelope.preview or {}).get("ts")
    unmarked = False
    try:
        async for message in messages(api, address["channel"], address.get("thread")):
            if message.metadata and message.metadata.event_payload.get("marker") == envelope.marker:
                return True
            if message.bot_id and not (message.metadata or message.files) and message.ts != preview:
                unmarked |= message.ts > address.get("ts", "")
    except (Fault, msgspec.ValidationError):
        return None
    return None if unmarked else False  # It may be ours, on a server that keeps no metadata.


async def background(api: WebApi, people: People, channel: str, thread: str, before: str) -> bytes:
    """The thread's first message, and as many of the latest as fit."""
    earlier = {m.ts: m async for m in messages(api, channel, thread) if m.ts < before}.values()
    users = [user for m in reversed(earlier) for user in (m.user, *MENTION.findall(m.full_text())) if user]
    names = await people.names(list(dict.fromkeys(users))[:MOST_NAMES], patience=3)
    if not earlier:
        return b""
    first, *rest = (_line(message, names) for message in earlier)
    latest: list[str] = []
    room = BACKGROUND_CHARACTERS - len(first)
    while rest and len(rest[-1]) <= room:
        latest.insert(0, rest.pop())
        room -= len(latest[0])
    gap = [f"[{len(rest)} messages left out]"] if rest else []
    return "\n".join(["[Earlier in this Slack thread]", first, *gap, *latest, "[End of the earlier messages]"]).encode()


def _line(message: Event, names: Mapping[str, str]) -> str:
    speaker = names.get(message.user or "") or message.username or message.user or "An app"
    files = "".join(f" [file, not read: {file.name or file.id}]" for file in message.files or ())
    text = f"{speaker}: {readable(message.full_text(), names)}{files}".replace("\n", "\n  ")
    return text if len(text) <= BACKGROUND_CHARACTERS // 2 else text[: BACKGROUND_CHARACTERS // 2] + " […]"


async def messages(api: WebApi, channel: str, thread: str | None) -> AsyncIterator[Event]:
    """A thread from its start, or else the latest messages outside threads."""
    method = "conversations.replies" if thread else "conversations.history"
    arguments = {"channel": channel, "ts": thread, "limit": PAGE, "include_all_metadata": True}
    for _ in range(MOST_PAGES if thread else 1):
        try:
            page = await api.api_call(method, http_verb="GET", params=arguments)
        except Fault as fault:
            if fault.is_final or not isinstance(fault.outcome, Retry) or (fault.outcome.after or 0) > LONGEST_WAIT:
                raise
            await asyncio.sleep(fault.outcome.after or 1)
            page = await api.api_call(method, http_verb="GET", params=arguments)
        for message in msgspec.convert(page["messages"], list[Event]):
            yield message
        if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
            return
        arguments["cursor"] = cursor
