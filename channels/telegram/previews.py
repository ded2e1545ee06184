"""A reply while it is written: a draft in a private chat, and elsewhere a message that is edited."""

import zlib
from contextlib import suppress

from telegram.error import BadRequest, InvalidToken, TelegramError

from channels.contract import Frame, Json, Shown
from channels.kit.renderer import parts_of
from channels.telegram.bot import outcome
from channels.telegram.chats import Chats
from channels.telegram.inbound import is_shared
from channels.telegram.parts import MOST_UNITS, Part, render
from engine.outcomes import Retry

DRAFT_SECONDS = 1
EDIT_SECONDS = 3
PAUSE_AFTER_FAILURE = 5

_IN_VIEW = 3 * MOST_UNITS
"""How much of the Markdown is rendered for a frame, which shows one part."""
_WAITING = Part("…", [])


async def show(chats: Chats, frame: Frame) -> Shown:
    """The state says what is `shown`, in which `message` and `chat`, and whether to go on with `typing_only`."""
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
    # Text that was shown and has been taken back must go at once.
    parts = await parts_of(render, _in_view(frame)) or ([_WAITING] if "shown" in state else [])
    if not parts or "typing_only" in state:
        await chats.typing(address)
        return
    if not is_shared(address):
        await chats.draft(address, _checksum(frame.reply_id) or 1, parts[-1])
        state["shown"] = True
        return
    shown = _checksum(repr(parts[0]))
    if "message" not in state:
        state |= {"message": await chats.post(address, parts[0], first=True), "chat": address["chat"]}
    elif state["shown"] != shown:
        await chats.edit(state["chat"], state["message"], parts[0])
    else:
        await chats.typing(address)
    state["shown"] = shown


def _in_view(frame: Frame) -> str:
    """A draft shows the last part. Its cut moves only now and then, and a code block that it cuts is opened again."""
    text = frame.text
    if is_shared(frame.address) or len(text) < 2 * _IN_VIEW:
        return text[: 2 * _IN_VIEW]
    cut = (len(text) // _IN_VIEW - 1) * _IN_VIEW
    cut = text.find("\n", cut, cut + MOST_UNITS) + 1 or cut
    return "```\n" * (text.count("```", 0, cut) % 2) + text[cut:]


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1


async def remove(chats: Chats, frame: Frame) -> None:
    """Take a preview's message away. A draft disappears by itself."""
    if frame.state and "message" in frame.state:
        with suppress(TelegramError):
            await chats.delete(frame.state["chat"], frame.state["message"])
