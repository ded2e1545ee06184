"""In a replay, every tool but the built-in reads gives way to its recordings, whichever ability offered it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from sqlalchemy import Connection

from engine.agents import Snapshot
from engine.messages import built_in_channels, unanswered_calls
from engine.replay import replayed_turns
from engine.sessions import Change, Locked, LockLost, Transact, Work, endings
from engine.store import Store
from engine.store.tables.replay_shapes import HAND_OFF, NO_RECORDING, Recording
from engine.tools import Result, Tool
from engine.tools.toolbox import NOT_RUN
from engine.turns import Ability, Offer

_NONE = Result(NO_RECORDING, error=True, data={"replayed": "diverged"})


class Recordings(Ability):
    name = "replay"

    def __init__(self, store: Store, transact: Transact) -> None:
        self._store = store
        self._transact = transact

    def serves(self, snapshot: Snapshot) -> bool:
        return snapshot.version is None

    async def adjust(self, work: Work, offer: Offer) -> Offer:
        if work.session.channel != built_in_channels.REPLAY:
            return offer
        recordings = await self._store.read(replayed_turns.recordings, work.session.id)
        tools = [
            tool if tool.pure else replace(tool, run=partial(self._play, work, tool, recordings), safe=True, alone=True)
            for tool in offer.tools
        ]
        return replace(offer, tools=tools)

    async def _play(self, work: Work, tool: Tool, recordings: list[Recording], _: dict[str, Any]) -> Result:
        """A call is known as the model made it: by the name that it sees, and without pinned arguments."""
        if work.kind == "action":
            call = await self._store.read(replayed_turns.call_of_started_action, work.session.id)
            given = msgspec.json.decode(call.arguments)
            return next((_recorded(each) for each in recordings if each.tool == call.name and each.fits(given)), _NONE)
        call, *later = unanswered_calls(work.history)
        arguments = msgspec.json.decode(call.arguments)
        its_own = [each for each in recordings if each.tool == call.name]
        if (tool.name, tool.source) == (HAND_OFF, ""):
            # A handoff's note is free text, so any recording fits. There is one only if the staff were away.
            return _recorded(its_own[0]) if its_own else await self._hand_off(work)
        if not (fitting := [each for each in its_own if each.fits(arguments)]):
            return _NONE
        made = [each for entry in work.history if entry.reply_id == work.reply_id for each in entry.calls]
        before = made[: -len(later) - 1]
        repeats = sum(each.name == call.name and msgspec.json.decode(each.arguments) == arguments for each in before)
        return _recorded(fitting[min(repeats, len(fitting) - 1)])

    async def _hand_off(self, work: Work) -> Result:
        with suppress(LockLost):
            await self._transact(_end_with_staff, work)
        return Result(NOT_RUN, error=True)  # The turn has ended, and nobody reads this.


def _recorded(recording: Recording) -> Result:
    return Result(recording.result, recording.error, data={"replayed": "recorded"}, answer=recording.answer)


def _end_with_staff(conn: Connection, work: Work) -> Change:
    """End the turn as a handoff does, but call nobody."""
    locked = Locked.for_turn(conn, work)
    endings.answer_open_calls(locked, work, Result("The staff would have been called."))
    endings.unlock(locked, work, "with_staff")
    locked.session.fence += 1
    return locked.save()
