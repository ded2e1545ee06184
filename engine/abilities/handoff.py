"""Fetching a person: at once within service hours, and as a follow-up outside them."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from engine.agents import Draft, HandoffSettings
from engine.base.text import storable
from engine.contacts import identities
from engine.desk import deadlines, follow_ups, handoff, notes
from engine.messages import Message, Outgoing, reply_text
from engine.sessions import Locked, Transact, Work, endings
from engine.store import Store
from engine.tools import Result
from engine.turns import Ability, Offer, fenced_tool

_WHEN = (
    "Call hand_off when the person asks for a human, or when you cannot help them. "
    "Never say that you have passed something on unless you have called it."
)
_AWAY = "The staff are away now, so hand_off leaves them a request to follow up."
_LEFT = (
    "The staff have a request to follow up with this person. Until they do, help as far as you can. "
    "Call hand_off again if the person brings up something new or more urgent for them."
)
_HANDED_OVER = "The staff were called, and the person was told. If you read this, the conversation is yours again."
_NOTED = (
    "The staff are away, and will follow up. A notice below your reply tells the person so and asks for an address: "
    "do not repeat that. Help as far as you can meanwhile."
)
_NOTE = {
    "type": "string",
    "maxLength": 2000,
    "description": "For the staff: what the person needs, and what you have found out and tried.",
}


class Handoff(Ability):
    name = "handoff"
    tool_names = ("hand_off",)

    def __init__(self, store: Store, transact: Transact, has_own_staff: Callable[[str], Awaitable[bool]]) -> None:
        """`has_own_staff` tells whether a channel's platform has a queue of its own to transfer to."""
        self._store = store
        self._transact = transact
        self._has_own_staff = has_own_staff

    def is_on(self, draft: Draft) -> bool:
        return draft.handoff is not None

    async def offer(self, work: Work) -> Offer:
        settings = follow_ups.settings_of(work.snapshot)
        assert settings
        left = await self._store.read(follow_ups.unresolved, work.session.id)
        if left and left.reason == "failed":  # This turn may settle it, so the model must not promise more.
            left = None
        hours = settings.hours_in_words()
        lines = [_WHEN, settings.instructions, hours and f"The staff's service hours: {hours}."]
        facts = {
            "staff away": "" if settings.is_open(time.time()) else _AWAY,
            "follow-up": _LEFT if left and not work.session.is_group else "",
        }
        act = partial(_hand_off, work, settings, await self._has_own_staff(work.session.channel))
        tool = fenced_tool(self._transact, work, "hand_off", "Fetch a member of staff.", {"note": _NOTE}, ["note"], act)
        return Offer("\n".join(filter(None, lines)), [tool], footers=[partial(_away_notice, work)], facts=facts)


def _hand_off(work: Work, settings: HandoffSettings, transfer: bool, locked: Locked, arguments: dict[str, Any]) -> str:
    if note := storable(arguments["note"]).strip():
        notes.add(locked, None, note)
    if not settings.is_open(locked.now):
        follow_ups.leave(locked, "outside_hours", note)
        return _NOTED
    said = _keep_text(locked, work)
    handoff.hand_over(locked, "agent", notify=False, cut_off=Result(_HANDED_OVER))
    if said:
        locked.send(said, [locked.session.address])  # Only now, since handing over cancels the agent's unsent replies.
    if transfer:
        handoff.transfer_to_staff(locked)
    else:
        locked.notify("handed_over")
        endings.mark_told(locked)
    if identities.is_trial(locked.session):
        handoff.give_back(locked)  # Nobody will come, and the tester wants to go on.
    else:
        deadlines.wait_for_staff(locked, work.snapshot)
    return _HANDED_OVER


def _keep_text(locked: Locked, work: Work) -> Outgoing | None:
    """Store what the agent has written in this turn as a message, since the turn ends without a reply."""
    if not (text := reply_text(work.history, work.reply_id).strip()):
        return None
    text = "\n\n".join(filter(None, (text, *(footer(text) for footer in work.footers))))
    message = Message(work.reply_id, "assistant", text, locked.now, version=work.snapshot.version)
    locked.emit("message", message, locked.add_message(message.id, "assistant", text, version=message.version))
    return Outgoing(message.id, "assistant", text, locked.session.key)


def _away_notice(work: Work, reply: str) -> str:
    """The notice that the staff are away. It is found in the history, so that a turn resumed after a crash has it."""
    if not any(e.reply_id == work.reply_id and e.role == "tool" and e.text == _NOTED for e in work.history):
        return ""
    keys = ["outside_hours", *follow_ups.promise(work.session)]
    return " ".join(work.snapshot.notice(key, work.session.language) for key in keys)
