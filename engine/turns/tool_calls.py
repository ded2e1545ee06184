"""Runs a step's tool calls, with a checkpoint after each. Safe ones that follow one another run side by side."""

import asyncio
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection

from engine.base.text import shorten
from engine.messages import Activity, Call, Entry, unanswered_calls
from engine.sessions import Change, Details, Locked, Work, turns
from engine.tools import Result
from engine.tools.toolbox import unknown_outcome
from engine.turns import limits, pauses
from engine.turns.ability import Deferred, Offer
from engine.turns.context import Context
from engine.turns.guards.screen import Screen
from engine.turns.lease import Lease

MOST_AT_ONCE = 8


class ToolCalls:
    def __init__(self, work: Work, lease: Lease) -> None:
        self._work = work
        self._lease = lease
        self.cut_off: Result | None = None
        """While a call runs, the result to store for it if the turn ends first."""

    async def run(self, context: Context, offer: Offer) -> str | None:
        """Run the last step's calls that have no result yet. Gives the limit that forbade one, if any did."""
        work = self._work
        while calls := unanswered_calls(work.history):
            if limit := limits.forbidding_call(work, self._lease):
                return limit
            for call in calls:
                context.toolbox.resolve(call)  # Release 0.1.0 stored calls without it.
            approved, work.approved = work.approved, None
            is_approved = approved and approved.call_id == calls[0].id
            if not is_approved and (question := await self._question(context, offer, calls[0])) is not None:
                raise pauses.Asks(calls[0].id, question)
            await self._run_together(context, offer, await self._group(context, offer, calls))
        return None

    async def _question(self, context: Context, offer: Offer, call: Call) -> dict[str, Any] | None:
        if not (offer.question and (tool := context.toolbox.tools.get(call.name))):
            return None
        async with self._lease.interruptible():
            return await offer.question(tool, call)

    async def _group(self, context: Context, offer: Offer, calls: Sequence[Call]) -> Sequence[Call]:
        """The first call, and those after it that may run beside it."""
        allowed = self._work.snapshot.draft.limits.tool_calls - self._work.progress.tool_calls
        calls = calls[: min(allowed, MOST_AT_ONCE)]
        for place, call in enumerate(calls):
            tool = context.toolbox.tools.get(call.name)
            may_overlap = tool and tool.safe and not tool.alone
            if not may_overlap or (place and await self._question(context, offer, call) is not None):
                return calls[: max(place, 1)]
        return calls

    async def _run_together(self, context: Context, offer: Offer, calls: Sequence[Call]) -> None:
        """The results are stored in the order of the calls, whichever comes first."""
        running: list[asyncio.Task[Result]] = []
        try:
            for place, call in enumerate(calls):
                async with self._lease.interruptible():
                    self.cut_off = unknown_outcome("the turn ended while it ran")
                    running = running or [asyncio.create_task(self._call(context, each)) for each in calls]
                    result = await running[place]
                await self._store(context, offer, call, result)
        finally:
            if unfinished := [task for task in running if task.cancel()]:
                await asyncio.wait(unfinished)

    async def _call(self, context: Context, call: Call) -> Result:
        work = self._work
        self._lease.show(self._activity(call))
        return await context.toolbox.call(call, work.snapshot.draft.limits.tool_seconds, work.session.unsure_tools)

    async def _store(self, context: Context, offer: Offer, call: Call, result: Result) -> None:
        progress = self._work.progress
        progress.tool_calls += 1
        await self._lease.commit(_keep, offer, call, result, context.result_limit, progress.tool_errors)
        self.cut_off, entry = None, self._work.history[-1]
        shown = "\n\n".join([entry.text, *filter(None, map(context.quote, entry.passages))])
        self._lease.show(replace(self._activity(call), state="error" if entry.error else "done", result=shown))

    def _activity(self, call: Call) -> Activity:
        return Activity(self._work.reply_id, call.id, call.name, call.shown_arguments, "running")


def _keep(
    conn: Connection, work: Work, offer: Offer, call: Call, result: Result, limit: int, errors_before: int
) -> Change:
    locked = Locked.for_turn(conn, work)
    if isinstance(result, Deferred):
        result = result.write(locked)
    work.progress.tool_errors = errors_before + 1 if result.error else 0
    text = shorten(result.text, limit)
    entry = Entry("tool", text, work.reply_id, attachments=result.images, call_id=call.id, error=result.error)
    entry.passages, entry.presents, entry.cue = result.passages, result.presents, result.cue
    if entry.presents:
        Screen(work, offer).present(entry)
    details = Details(result.data, result.text if result.data or text != result.text else None, result.unanswered)
    return turns.save_checkpoint(locked, work, entry, details, call.tool if result.unknown else None)
