"""Reading back the threads that the agent is in, and the direct messages and channels of its app."""

import time
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from channels.catch_up import Reading, Record, Reply, Said
from channels.contract import Host, Json, Rate
from channels.slack.events import Events
from channels.slack.history import PAGE
from channels.slack.payloads import Callback, Event
from channels.slack.web_api import Fault, WebApi
from engine.base.retries import insist
from engine.messages import Signal
from engine.outcomes import Retry
from engine.sessions.catch_ups import Gap

READING = Rate("catching up", seconds=2, burst=10)
"""Slack allows each method 50 calls a minute. The rest is left for the threads that turns read."""
MOST_RATE_LIMITS = 5
NAMES_SECONDS = 3


class _Listed(msgspec.Struct):
    id: str


class Missed:
    """One round of reading back what the bot has missed in a gap."""

    def __init__(self, host: Host, api: WebApi, events: Events, gap: Gap) -> None:
        self._host = host
        self._api = api
        self._events = events
        self._since = gap.since
        self._bot: str | None = None
        self._team: str | None = None

    async def readings(self) -> AsyncIterator[Reading]:
        """Sessions in use come first, since Slack's limits make a long list slow."""
        identity = await self._api.auth_test()
        self._bot, self._team = identity["user_id"], identity["team_id"]
        began = await self._host.recent_sessions()
        places = dict.fromkeys(began) | dict.fromkeys(key.partition(":")[0] for key in began)
        for key in places:
            yield partial(self._read, key, began)
        for key in await self._channels():
            if key not in places:
                yield partial(self._read, key, began)

    async def _read(self, key: str, began: Mapping[str, float]) -> list[Record]:
        channel, _, thread = key.partition(":")
        found = await self._messages(channel, thread or None)
        for root in [] if thread else [each.ts for each in found if each.reply_count]:
            found += await self._messages(channel, root)
        return await self._records(channel, found, began)

    async def _records(self, channel: str, found: list[Event], began: Mapping[str, float]) -> list[Record]:
        said: dict[str, list[Said]] = {}
        joined: set[str] = set()
        for message in sorted({each.ts: each for each in found}.values(), key=lambda each: each.ts):
            event = replace(message, channel=channel, thread_ts=message.thread_ts if message.is_in_thread else None)
            key = self._events.key_of(event)
            if event.user == self._bot:
                if event.metadata and isinstance(marker := event.metadata.event_payload.get("marker"), str):
                    said.setdefault(key, []).append(Reply(marker))
                continue
            is_in = key in joined or float(event.ts) >= began.get(key, float("inf"))
            deadline = time.monotonic() + NAMES_SECONDS
            item = await self._events.meaning(Callback(event, self._team), self._bot, deadline, is_in=is_in)
            command = item.action if isinstance(item, Signal) else None
            if item and command != "stop":  # An old stop would end a later turn.
                said.setdefault(key, []).append(item)
                joined = joined - {key} if command == "new" else joined | {key}
        return [Record(key, items) for key, items in said.items()]

    async def _channels(self) -> list[str]:
        """Each type needs a scope of its own, and Slack refuses the whole list if one is missing."""
        for types in ("im,mpim,private_channel,public_channel", "im"):
            wanted = {"types": types, "exclude_archived": True}
            if listed := await self._pages("users.conversations", "channels", wanted):
                return [each.id for each in msgspec.convert(listed, list[_Listed])]
        return []

    async def _messages(self, channel: str, thread: str | None) -> list[Event]:
        method = "conversations.replies" if thread else "conversations.history"
        arguments = {"channel": channel, "ts": thread, "oldest": f"{self._since:.6f}", "include_all_metadata": True}
        found = []
        for each in await self._pages(method, "messages", arguments):
            with suppress(ValueError):  # As an event, one that cannot be read is passed over too.
                if float((message := msgspec.convert(each, Event)).ts) >= self._since:  # A root comes whatever its age.
                    found.append(message)
        return found

    async def _pages(self, method: str, field: str, arguments: Json) -> list[Json]:
        """Empty for what the app cannot read, such as a channel that it has left."""
        found: list[Json] = []
        cursor = None
        while True:
            await self._host.pace(READING)
            given = {**arguments, "limit": PAGE, "cursor": cursor}
            try:
                page = await insist(partial(self._api.api_call, method, http_verb="GET", params=given), _rate_limit)
            except Fault as fault:
                if not fault.is_final:
                    raise
                return []
            found += page[field]
            if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
                return found


def _rate_limit(error: Exception, failures: int) -> float | None:
    """How long to wait for a rate limit. Giving up is no use: a new round would start over and meet it too."""
    if isinstance(error, Fault) and error.error == "ratelimited" and isinstance(error.outcome, Retry):
        return (error.outcome.after or 1) if failures <= MOST_RATE_LIMITS else None
    return None
