"""A running reply: a sign of work, and in a thread a stream that the reply's first part takes over.

The stored state has "busy" for the sign that is up, "ts" for the stream's message, or "plain" for why there is none.
"""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cachetools import LRUCache

from channels.contract import Envelope, Frame, Json, Shown
from channels.slack.history import messages, metadata
from channels.slack.render import LIMIT, render
from channels.slack.web_api import Fault, WebApi
from engine.messages import Address
from engine.outcomes import Retry

APPEND_SECONDS = 1
EDIT_SECONDS = 3
MOST_STREAMS = 1_000
"""Another replica may finish a stream without our knowing, so only the latest ones are remembered."""
MOST_STRAYS = 3
REACTION = "eyes"
_NO_MORE_FRAMES = 3600

_Stream = tuple[str, str]
"""A stream's channel, and its message's `ts`."""

_PINGS = re.compile(
    r"""
    (?<=[<;\\])(?=[!@])                                 # <!here>, <@U1>, &lt;!here&gt;, <\!here>
    | (?<=!)(?=[A-Za-z_\\])                             # [label](!here)
    | (?<=@)(?<![^\W_]@)(?=\S)                          # @here, [label](@U1)
    | (?<=&)(?=\#) | (?<=&exc)(?=l) | (?<=&comma)(?=t)  # the same, spelled as entities
    """,
    re.VERBOSE,
)


def defuse(markdown: str) -> str:
    """Break whatever Slack's Markdown might read as a ping, with a space of no width.

    Each break depends only on the next character and those before it, so a longer text continues a shorter one.
    """
    return _PINGS.sub("\u200b", markdown)


class Previews:
    def __init__(self, api: WebApi, bot: Callable[[], Awaitable[str | None]]) -> None:
        self._api = api
        self._bot = bot
        self._streams = LRUCache[_Stream, str](MOST_STREAMS)
        """The exact text of each open stream. It is not stored, since after a crash an append may have got through."""
        self._edits = LRUCache[_Stream, str](MOST_STREAMS)
        """The text of each stream that was closed, and goes on by edits."""

    async def show(self, frame: Frame) -> Shown:
        address, state = frame.address, dict(frame.state or {})
        if "busy" not in state:
            state["busy"] = await self._begin_work(address)
        if "thread" not in address or "plain" in state:
            return Shown(state, pause=_NO_MORE_FRAMES)
        text = frame.text[:LIMIT]
        if "ts" not in state:
            if text.strip():
                if frame.resumed:
                    await self._remove_stray(address, after_a_crash=True)
                state |= await self._start(address, defuse(text))
            return Shown(state, APPEND_SECONDS if "ts" in state else 0.25)
        try:
            return Shown(state, await self._continue((address["channel"], state["ts"]), text))
        except Fault as fault:
            wait = fault.outcome.after if isinstance(fault.outcome, Retry) else None
            return Shown(state, pause=_NO_MORE_FRAMES if fault.is_final else wait or EDIT_SECONDS)

    async def replace(self, envelope: Envelope, part: str) -> bool:
        """Make the stream's message the part. False if there is none to be had, and the part must be posted."""
        if not (ts := (envelope.preview or {}).get("ts")):
            return False
        channel, text = envelope.address["channel"], envelope.outgoing.text
        shown = self._streams.pop((channel, ts), None)
        is_whole = len(text) <= LIMIT and text == defuse(text) and render(text) == [part]
        try:
            if is_whole and shown is not None and text.startswith(shown):
                rest = text.removeprefix(shown) or None
                if await self._stop(channel, ts, markdown_text=rest, metadata=metadata(envelope)):
                    return True
            elif (channel, ts) not in self._edits:
                await self._stop(channel, ts)
            await self._edit(channel, ts, part, metadata=metadata(envelope))
        except Fault as fault:
            if not fault.is_final:
                raise
            await self._delete(channel, ts)
            return False
        finally:
            self._edits.pop((channel, ts), None)
        return True

    async def end(self, frame: Frame, *, replaced: bool) -> None:
        address, state = frame.address, frame.state or {}
        in_doubt = frame.resumed and "thread" in address
        if "ts" in state and not replaced:
            self._streams.pop((address["channel"], state["ts"]), None)
            self._edits.pop((address["channel"], state["ts"]), None)
            with suppress(Fault):
                await self._stop(address["channel"], state["ts"])
            await self._delete(address["channel"], state["ts"])
        elif state.get("plain") == "unknown" or (in_doubt and "ts" not in state):
            await self._remove_stray(address, after_a_crash=in_doubt)
        if state.get("busy") == "status" or (in_doubt and not state):
            await self.rest(address["channel"], address["thread"])
        elif state.get("busy"):
            with suppress(Fault):
                await self._api.reactions_remove(channel=address["channel"], timestamp=state["busy"], name=REACTION)

    async def rest(self, channel: str, thread: str | None) -> None:
        """Take a thread's busy status down. Slack would keep it for an hour, whatever is posted."""
        with suppress(Fault):
            await self._api.agents_sessions_setStatus(channel_id=channel, thread_ts=thread, status="active")

    async def _begin_work(self, address: Address) -> str | None:
        """The agent status with its Stop button, or else a reaction. Gives "status", or the reacted-to `ts`."""
        channel, thread, ts = address["channel"], address.get("thread"), address.get("ts")
        if thread and self._api.offers("agents.sessions.setStatus"):
            try:
                await self._api.agents_sessions_setStatus(channel_id=channel, thread_ts=thread, status="processing")
                return "status"
            except Fault as fault:
                if fault.may_have_worked:
                    return "status"
        if not (ts and self._api.offers("reactions.add")):
            return None
        with suppress(Fault):
            await self._api.reactions_add(channel=channel, timestamp=ts, name=REACTION)
        return str(ts)

    async def _start(self, address: Address, text: str) -> Json:
        """Gives what to add to the state. There is no second try, which could leave two streams."""
        if not (self._api.offers("chat.startStream") and self._api.offers("chat.stopStream")):
            return {"plain": "refused"}
        try:
            started = await self._api.chat_startStream(
                channel=address["channel"],
                thread_ts=address["thread"],
                recipient_user_id=address["user"],
                recipient_team_id=address["team"],
                markdown_text=text,
            )
        except Fault as fault:
            return {"plain": "unknown" if fault.may_have_worked else "refused"}
        if not isinstance(ts := started["ts"], str):
            return {"plain": "refused"}
        self._streams[address["channel"], ts] = text
        return {"ts": ts}

    async def _remove_stray(self, address: Address, *, after_a_crash: bool) -> None:
        """Look for a stream whose start went unanswered or unrecorded. It is ours, and has no marker yet.

        Slack lets us stop no message but an open one. After a long downtime it has died, and is known by coming
        after the question.
        """
        with suppress(Fault):
            bot = await self._bot()
            thread = messages(self._api, address["channel"], address["thread"])
            unmarked = [
                each.ts async for each in thread if bot and each.user == bot and not (each.metadata or each.files)
            ]
            for ts in unmarked[-MOST_STRAYS:]:
                if await self._stop(address["channel"], ts) or (after_a_crash and ts > address["ts"]):
                    await self._delete(address["channel"], ts)

    async def _continue(self, stream: _Stream, markdown: str) -> float:
        """Append if that gives the right text. A stream that was reset, has died or is in doubt is edited instead."""
        (channel, ts), text = stream, defuse(markdown)
        shown = self._streams.pop(stream, None)
        if shown is not None and text.startswith(shown):
            try:
                if text != shown and self._api.offers("chat.appendStream"):
                    await self._api.chat_appendStream(channel=channel, ts=ts, markdown_text=text.removeprefix(shown))
                    shown = text
                self._streams[stream] = shown
                return APPEND_SECONDS
            except Fault as fault:
                if fault.error == "ratelimited":
                    self._streams[stream] = shown
                    raise
        if stream not in self._edits:
            await self._stop(channel, ts)
            self._edits[stream] = ""
        part = next(iter(render(markdown)), "…")
        if part != self._edits.get(stream) and self._api.offers("chat.update"):
            await self._edit(channel, ts, part)
            self._edits[stream] = part
        return EDIT_SECONDS

    async def _stop(
        self, channel: str, ts: str, markdown_text: str | None = None, metadata: Json | None = None
    ) -> bool:
        """False if the stream had ended already, by its age or by Stop. Only an ended one can be edited."""
        try:
            await self._api.chat_stopStream(channel=channel, ts=ts, markdown_text=markdown_text, metadata=metadata)
        except Fault as fault:
            if not fault.is_final:
                raise
            return False
        return True

    async def _edit(self, channel: str, ts: str, text: str, metadata: Json | None = None) -> None:
        await self._api.chat_update(channel=channel, ts=ts, text=text, blocks=[], parse="none", metadata=metadata)

    async def _delete(self, channel: str, ts: str) -> None:
        with suppress(Fault):
            await self._api.chat_delete(channel=channel, ts=ts)
