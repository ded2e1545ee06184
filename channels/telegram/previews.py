"""A reply while it is written: a draft in a private chat, and elsewhere a message that is edited."""

import zlib
from contextlib import suppress

from telegram.error import BadRequest, InvalidToken, TelegramError

from channels.contract import Frame, Json, Shown
from channels.telegram.bot import outcome
from channels.telegram.chats import Chats
from channels.telegram.inbound import is_shared
from channels.telegram.parts import render
from engine.outcomes import Retry

DRAFT_SECONDS = 1
EDIT_SECONDS = 3
PAUSE_AFTER_FAILURE = 5


async def show(chats: Chats, frame: Frame) -> Shown:
    """The state holds the `message` that is edited and its `chat`, a checksum of what is `shown`, or `typing_only`."""
    state = dict(frame.state or {})
    try:
        await _show(chats, frame, state)
    except TelegramError as error:
        failure = outcome(error)
        if isinstance(failure, Retry) and failure.after:
            return Shown(frame.state, failure.after)
        # A first message whose fate is unknown must not be followed by a second.
        if isinstance(error, BadRequest | InvalidToken) or (is_shared(frame.address) and "message" not in state):
            state["typing_only"] = True
        return Shown(state or None, PAUSE_AFTER_FAILURE)
    return Shown(state or None, EDIT_SECONDS if "message" in state else DRAFT_SECONDS)


async def _show(chats: Chats, frame: Frame, state: Json) -> None:
    address = frame.address
    parts = [] if state.get("typing_only") else render(frame.text)
    if not parts:
        await chats.typing(address)
    elif not is_shared(address):
        await chats.draft(address, zlib.crc32(frame.reply_id.encode()) >> 1 or 1, parts[-1])
    elif "message" not in state:
        state |= {"message": await chats.post(address, parts[0], first=True), "chat": address["chat"]}
    elif state.get("shown") != (shown := zlib.crc32(repr(parts[0]).encode())):
        await chats.edit(state["chat"], state["message"], parts[0])
        state["shown"] = shown
    else:
        await chats.typing(address)


async def remove(chats: Chats, frame: Frame) -> None:
    """A draft goes by itself."""
    if frame.state and "message" in frame.state:
        with suppress(TelegramError):
            await chats.delete(frame.state["chat"], frame.state["message"])
