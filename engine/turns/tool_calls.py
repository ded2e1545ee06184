"""Runs a turn's tool calls one after another, with a checkpoint after each."""

from msgspec.structs import replace

from engine.base.text import shorten
from engine.messages import Activity, Call, Entry, unanswered_calls
from engine.sessions import Details, Work, turns
from engine.tools import Result
from engine.tools.toolbox import unknown_outcome
from engine.turns import limits, pauses
from engine.turns.ability import Offer
from engine.turns.context import Context
from engine.turns.lease import Lease


class ToolCalls:
    def __init__(self, work: Work, lease: Lease) -> None:
        self._work = work
        self._lease = lease
        self.cut_off: Result | None = None
        """While a call runs, the result to store for it if the turn ends first."""

    async def run(self, context: Context, offer: Offer) -> str | None:
        """Run the last step's calls that have no result yet. Gives the limit that forbade one, if any did."""
        work = self._work
        for call in unanswered_calls(work.history):
            if limit := limits.forbidding_call(work, self._lease):
                return limit
            context.toolbox.resolve(call)  # Release 0.1.0 stored calls without it.
            approved, work.approved = work.approved, None
            is_approved = approved and approved.call_id == call.id
            if offer.question and not is_approved and (tool := context.toolbox.tools.get(call.name)):
                async with self._lease.interruptible():
                    if (question := await offer.question(tool, call)) is not None:
                        raise pauses.Asks(call.id, question)
            await self._run_one(context, call)
        return None

    async def _run_one(self, context: Context, call: Call) -> None:
        work, lease, progress = self._work, self._lease, self._work.progress
        activity = Activity(work.reply_id, call.id, call.name, call.shown_arguments, "running")
        async with lease.interruptible():
            self.cut_off = unknown_outcome("the turn ended while it ran")
            lease.show(activity)
            seconds = work.snapshot.draft.limits.tool_seconds
            result = await context.toolbox.call(call, seconds, work.session.unsure_tools)
        progress.tool_calls += 1
        progress.tool_errors = progress.tool_errors + 1 if result.error else 0
        text = shorten(result.text, context.result_limit)
        entry = Entry("tool", text, work.reply_id, attachments=result.images, call_id=call.id, error=result.error)
        entry.passages = result.passages
        details = Details(result.data, result.text if result.data or text != result.text else None, result.unanswered)
        await lease.commit(turns.checkpoint, entry, details, call.tool if result.unknown else None)
        self.cut_off = None
        shown = "\n\n".join([text, *filter(None, map(context.quote, result.passages))])
        lease.show(replace(activity, state="error" if result.error else "done", result=shown))
