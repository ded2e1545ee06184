"""Which events are meant for the agent, and what they become."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from typing import Literal
from weakref import WeakValueDictionary

from channels.contract import Host
from channels.slack import files
from channels.slack.payloads import MENTION, Callback, readable
from channels.slack.people import People
from channels.slack.web_api import REINSTALL, WebApi
from engine.contacts.linking import CODE
from engine.messages import BACKGROUND, Address, Attachment, Inbound, Signal

PATIENCE_SECONDS = 0.5
"""How long an acknowledgement may wait for names and file details. Slack allows three seconds for everything."""

MOST_NAMES = 10
_HUMAN = (None, "file_share", "thread_broadcast", "me_message")
_COMMANDS: dict[str, Literal["new", "stop"]] = {"!new": "new", "!stop": "stop"}
_LINK = re.compile(rf"!link\s+({CODE.pattern})")

Listener = Callable[[Callback, str | None], Awaitable[None]]
"""Takes the event, and our own user if it is known."""


class Events:
    """Bolt's listeners. Each returns once what its event means is on disk."""

    def __init__(
        self,
        host: Host,
        api: WebApi,
        people: People,
        stopped: Callable[[str, str | None], object],
        *,
        direct_threads: bool,
    ) -> None:
        self._host = host
        self._api = api
        self._people = people
        self._stopped = stopped
        self._direct_threads = direct_threads
        self._order: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.listeners: dict[str, Listener] = {
            "message": self._message,
            "app_mention": self._message,
            "agent_session_stopped": self._stop,
            "app_home_opened": self._greet,
            "app_uninstalled": self._revoked,
            "tokens_revoked": self._revoked,
        }

    async def _stop(self, callback: Callback, _bot: str | None) -> None:
        if (event := callback.event).channel:
            self._stopped(event.channel, event.thread_ts)
            key = _key(event.channel, event.thread_ts)
            dedupe = f"stop:{key}:{event.event_ts}" if event.event_ts else None
            await self._host.accept([Signal(key, "stop", dedupe, event.user, is_group=not event.is_direct)])

    async def _revoked(self, callback: Callback, _bot: str | None) -> None:
        if callback.event.type == "app_uninstalled" or callback.event.tokens.get("bot"):
            self._host.report(f"The workspace has removed the app or revoked its token. {REINSTALL}")

    async def _greet(self, callback: Callback, _bot: str | None) -> None:
        event, key = callback.event, callback.event.channel
        if event.tab != "messages" or not (key and event.user) or self._direct_threads or await self._host.knows(key):
            return
        name = (await self._people.names([event.user], PATIENCE_SECONDS)).get(event.user)
        language, address = self._people.language(event.user), {"to": key, "channel": key}
        await self._host.accept([Signal(key, "greet", f"greet:{key}", event.user, name, False, language, address)])

    async def _message(self, callback: Callback, bot: str | None) -> None:
        """A mention comes twice, as `app_mention` and as `message`. Either copy gives the same result."""
        event, deadline = callback.event, time.monotonic() + PATIENCE_SECONDS
        user = event.user
        if not user or user in (bot, "USLACKBOT") or event.bot_id or event.subtype not in _HUMAN:
            return
        is_group, text = not event.is_direct, event.full_text()
        mentioned = MENTION.findall(text)
        is_called = not is_group or event.type == "app_mention" or bot in mentioned
        in_thread = event.thread_ts not in (None, event.ts)
        opening = MENTION.match(text)
        if not is_called and (opening or not in_thread):
            return  # What begins with a colleague's name is meant for them.
        if opening and (opening[1] == bot or (not bot and event.type == "app_mention")):
            rest = text[opening.end() :].lstrip(" \n\xa0,:")
            text = rest if rest or event.files else text
        if not (event.channel and event.ts and (text or event.files)):
            return
        thread = event.thread_ts or (event.ts if is_group or self._direct_threads else None)
        key = _key(event.channel, thread)
        async with self._order.setdefault(key, asyncio.Lock()):  # A follow-up must find its mention's session.
            is_joining = in_thread and not await self._host.knows(key)
            if is_joining and not is_called:
                return
            named = [user, *MENTION.findall(text)[:MOST_NAMES]]
            names = await self._people.names(named, deadline - time.monotonic())
            name, language = names.get(user) or (user if is_group else None), self._people.language(user)
            dedupe, address = f"{callback.team_id}:{event.channel}:{event.ts}", _address(callback, thread)
            if action := _COMMANDS.get(text.lower()):
                await self._host.accept([Signal(key, action, dedupe, user, name, is_group, language, address)])
                return
            if link := _LINK.fullmatch(text.strip("` \n")):
                signal = Signal(key, "link", dedupe, user, name, is_group, language, address, text=link[1])
                await self._host.accept([signal])
                return
            attachments = [await files.attachment(self._api, f, deadline - time.monotonic()) for f in event.files or ()]
            if is_joining:
                source = f"thread {event.channel} {thread} {event.ts}"
                attachments.append(Attachment("The Slack thread so far", BACKGROUND, source=source))
            inbound = Inbound(
                key,
                readable(text, names),
                tuple(attachments),
                dedupe,
                user_id=user,
                user_name=name,
                is_group=is_group,
                language=language,
                address=address,
            )
            await self._host.accept([inbound])


def _key(channel: str, thread: str | None) -> str:
    return f"{channel}:{thread}" if thread else channel


def _address(callback: Callback, thread: str | None) -> Address:
    event = callback.event
    address = {"to": _key(event.channel, thread), "channel": event.channel, "ts": event.ts}
    if not thread:
        return address
    team = event.user_team or event.team or callback.team_id
    return {**address, "thread": thread, "user": event.user, "team": team}
