"""Which events are meant for the agent, and what they become."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from typing import Literal
from weakref import WeakValueDictionary

from msgspec.structs import replace

from channels.contract import Host
from channels.slack import files
from channels.slack.payloads import MENTION, Callback, Event, readable
from channels.slack.people import People
from channels.slack.presses import Press
from channels.slack.web_api import REINSTALL, WebApi
from engine.contacts.links import CODE
from engine.messages import BACKGROUND, Address, Attachment, Inbound, Signal

PATIENCE_SECONDS = 0.5
"""How long an acknowledgement may wait for names and file details. Slack allows three seconds for everything."""

MOST_NAMES = 10
_HUMAN = (None, "file_share", "thread_broadcast", "me_message")
_COMMANDS: dict[str, Literal["new", "stop"]] = {"!new": "new", "!stop": "stop"}
_LINK = re.compile(rf"!link\s+({CODE.pattern})")

Item = Inbound | Signal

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
        greeting = Signal(key, "greet", f"greet:{key}", event.user, name, language=language, address=address)
        await self._host.accept([greeting])

    async def press(self, press: Press) -> str | None:
        """Gives the choice's label if the press counted."""
        if not press.choice:
            return None
        event, deadline = press.as_event(), time.monotonic() + PATIENCE_SECONDS
        async with self._order.setdefault(_key(event.channel, event.thread_ts), asyncio.Lock()):
            inbound = await self._inbound(Callback(event), press.label, event.thread_ts, deadline)
            return await self._host.press(replace(inbound, choice=press.choice, dedupe=press.dedupe, written_at=None))

    def key_of(self, message: Event) -> str:
        return _key(message.channel, self._thread_of(message))

    async def meaning(self, callback: Callback, bot: str | None, deadline: float, *, is_in: bool) -> Item | None:
        """What a message means for the agent, if anything. `is_in` says whether the agent was already in its thread."""
        event = callback.event
        is_joining = event.is_in_thread and not is_in
        if not _may_be_for_us(event, bot) or (is_joining and not _is_call(event, bot)):
            return None
        thread = self._thread_of(event)
        message = await self._inbound(callback, _without_our_name(event.full_text(), event, bot), thread, deadline)
        if is_joining:
            source = f"thread {event.channel} {thread} {event.ts}"
            above = Attachment("The Slack thread so far", BACKGROUND, source=source)
            message = replace(message, attachments=(*message.attachments, above))
        return _command(message) or message

    async def _message(self, callback: Callback, bot: str | None) -> None:
        """A mention comes twice, as `app_mention` and as `message`. Either copy gives the same result."""
        if not _may_be_for_us(event := callback.event, bot):
            return
        key, deadline = self.key_of(event), time.monotonic() + PATIENCE_SECONDS
        async with self._order.setdefault(key, asyncio.Lock()):  # A follow-up must find its mention's session.
            is_in = event.is_in_thread and await self._host.knows(key)
            if item := await self.meaning(callback, bot, deadline, is_in=is_in):
                await self._host.accept([item])

    def _thread_of(self, message: Event) -> str | None:
        return message.thread_ts or (message.ts if self._direct_threads or not message.is_direct else None)

    async def _inbound(self, callback: Callback, text: str, thread: str | None, deadline: float) -> Inbound:
        event, user = callback.event, callback.event.user or ""
        names = await self._people.names([user, *MENTION.findall(text)[:MOST_NAMES]], deadline - time.monotonic())
        attachments = [await files.attachment(self._api, f, deadline - time.monotonic()) for f in event.files or ()]
        return Inbound(
            _key(event.channel, thread),
            readable(text, names),
            tuple(attachments),
            dedupe=f"{callback.our_team}:{event.channel}:{event.ts}",
            user_id=user,
            user_name=names.get(user) or (None if event.is_direct else user),
            is_group=not event.is_direct,
            language=self._people.language(user),
            address=_address(callback, thread),
            written_at=event.written_at,
        )


def _may_be_for_us(event: Event, bot: str | None) -> bool:
    """What begins with a colleague's name is meant for them."""
    if not (event.channel and event.ts and _is_from_a_person(event, bot) and (event.full_text() or event.files)):
        return False
    return _is_call(event, bot) or (event.is_in_thread and not MENTION.match(event.full_text()))


def _is_call(event: Event, bot: str | None) -> bool:
    return event.is_direct or event.type == "app_mention" or bot in MENTION.findall(event.full_text())


def _is_from_a_person(event: Event, bot: str | None) -> bool:
    return bool(event.user) and event.user not in (bot, "USLACKBOT") and not event.bot_id and event.subtype in _HUMAN


def _without_our_name(text: str, event: Event, bot: str | None) -> str:
    """Drop the bot's name from the start of a text, unless it stands alone: the model needs something to answer."""
    opening = MENTION.match(text)
    if not opening or not (opening[1] == bot if bot else event.type == "app_mention"):
        return text
    rest = text[opening.end() :].lstrip(" \n\xa0,:")
    return rest if rest or event.files else text


def _command(message: Inbound) -> Signal | None:
    link = _LINK.fullmatch(message.text.strip("` \n"))
    command = _COMMANDS.get(message.text.lower())
    if not (link or command):
        return None
    return Signal(
        message.key,
        command or "link",
        message.dedupe,
        message.user_id,
        message.user_name,
        message.is_group,
        message.language,
        message.address,
        text=link[1] if link else None,
    )


def _key(channel: str, thread: str | None) -> str:
    return f"{channel}:{thread}" if thread else channel


def _address(callback: Callback, thread: str | None) -> Address:
    event = callback.event
    address = {"to": _key(event.channel, thread), "channel": event.channel, "ts": event.ts}
    if not thread:
        return address
    team = event.user_team or event.team or callback.team_id
    return {**address, "thread": thread, "user": event.user, "team": team}
