"""The turn loop: gather input, fit the context, ask the model, run tools, checkpoint."""

import logging
from typing import TYPE_CHECKING

from msgspec.structs import replace

from engine import compaction, omissions
from engine.abilities import Offer
from engine.attachments.reading import Reader
from engine.context import Context, ContextTooSmall
from engine.delay import Delay
from engine.events import Activity
from engine.history import Call, Entry, unanswered_calls
from engine.holder import Holder, Interrupted
from engine.log_context import working_for
from engine.messages import CutBy
from engine.models import remedies
from engine.models.answers import ModelError, Prompt
from engine.models.retries import Patience
from engine.omissions import Omission
from engine.redaction import acting_for, redact
from engine.sessions import endings, pauses, turns
from engine.sessions.endings import Ending
from engine.sessions.work import LockLost, Work
from engine.store import Outage
from engine.text import shorten, storable
from engine.tools import Result, unknown_outcome

if TYPE_CHECKING:
    from engine.engine import Engine

log = logging.getLogger(__name__)


class Turn:
    def __init__(self, engine: "Engine", work: Work) -> None:
        self.engine = engine
        self.work = work
        self.holder = Holder(engine, work)
        self.patience = Delay(engine, work, self.holder).patience()
        self.limits = work.snapshot.draft.limits
        self.context = Context.of(work, Offer(persona=work.snapshot.draft.persona))
        self.reader = Reader(engine, work, self.patience)
        self.ending: Ending | None = None
        self._cut_off: Result | None = None
        self._text_cut_by: CutBy | None = None
        self._compaction_failed = False

    async def run(self) -> None:
        working_for.set((self.work.session.id, self.work.reply_id))
        acting_for.set(self.work.snapshot.body.account or "")
        try:
            try:
                await (self._reply() if self.work.kind == "reply" else self._compact_by_hand())
            except (LockLost, Outage):  # The engine hands the turn on.
                raise
            except pauses.Asks as asks:
                await self.holder.commit(pauses.ask, asks)
            except Exception as error:
                await self._end_early(error)
        except LockLost:
            log.info("The turn has lost its lock")

    async def _reply(self) -> None:
        work, holder = self.work, self.holder
        async with holder.interruptible():
            offer = await self.engine.offer(work)
        self.context = Context.of(work, offer)
        work.footers, work.briefing = offer.footers, offer.briefing
        while not (limit := await self._call_tools(offer) or self._limit_reached()):
            await holder.wait_for_quiet()
            if holder.input_waits:
                await holder.commit(turns.gather, self.context.room())
            work.gather_up_to = 0
            async with holder.interruptible():
                await self.reader.read()
                step = await self._ask()
            if step.calls:
                await holder.commit(turns.checkpoint, step)
                continue
            room = self.context.room() if work.appends and not self._limit_reached() else 0
            if (await holder.commit(endings.finish, Ending.after_text(self._text_cut_by), step, room)).ended:
                return None
            holder.show_checkpoint()  # The step was superseded.
        return await self._end(Ending("limit", cause=limit))

    async def _ask(self) -> Entry:
        context, work = self.context, self.work
        try:
            return await self._request(await self._fit())
        except ModelError as error:
            if error.kind == "overflow":  # The real window is smaller than the profile says, or than we estimate.
                if not context.shrink():
                    raise ModelError("final", f"The persona and the tools leave no room. {error}") from None
                prompt = await self._fit()
                prompt.is_refitted = True
                return await self._request(prompt)
            if error.kind == "cut":  # The real window is known by now.
                return await self._request(await self._fit())
            if error.kind in ("invalid", "rejected"):
                for omission in omissions.in_order(work.history, work.first_seq):
                    if step := await self._ask_without(omission):
                        return step
            raise

    async def _ask_without(self, omission: Omission) -> Entry | None:
        """If all goes well without it, it stays out."""
        work, history = self.work, self.work.history
        work.history = without = omission.left_out_of(history)
        try:
            step = await self._request(self.context.prompt(self.context.used()))
        except ModelError as error:
            if error.kind in ("invalid", "rejected"):
                return None
            raise
        finally:
            work.history = history
        if omission.input:
            work.history = without
            await self.holder.commit(turns.set_aside, omission.input)
        while any(entry.media for entry in work.history if entry.seq in omission.media):
            await self.reader.give_up_media()
        return step

    async def _request(self, prompt: Prompt) -> Entry:
        work, answer = self.work, self.holder.answer()
        step = await self.engine.models.ask(work.snapshot, prompt, answer, work.progress, self.patience)
        self._text_cut_by = answer.cut_by
        work.progress.steps += 1
        step.reply_id = work.reply_id
        return step

    async def _fit(self) -> Prompt:
        profiles = self.work.snapshot.body.profiles
        limits = (
            remedies.limit_of(self.work.history, profiles),
            await self.engine.models.windows.limit(profiles.values()),
        )
        self.context.narrow(min(filter(None, limits), default=None))
        if briefing := self.work.briefing:
            self.context.briefing = await briefing.text(self.context.briefing_limit())
        used = self.context.used()
        if self.context.is_crowded(used) and not self._compaction_failed:
            patience = self.patience if used > self.context.budget else Patience(hurried=True)  # It can wait a turn.
            try:
                await self._compact(compaction.foldable(self.context), patience)
            except ModelError as error:
                log.warning("Compaction failed: %s", error)
                self._compaction_failed = True
            used = self.context.used()
        prompt = self.context.prompt(used)
        prompt.shorter = self.context.shorter_prompts
        return prompt

    async def _compact(self, older: list[Entry], patience: Patience) -> None:
        if older:
            summary = await compaction.summarise(self.engine.models, self.context, older, patience)
            await self.holder.commit(turns.save_summary, summary, older[-1].seq)
            self.work.summary, self.work.history = summary, self.work.history[len(older) :]

    async def _compact_by_hand(self) -> None:
        async with self.holder.interruptible():
            await self._compact(compaction.foldable(self.context, by_hand=True), self.patience)
        await self._end(Ending("answered"))

    async def _call_tools(self, offer: Offer) -> str | None:
        """Run the last step's calls that have no result yet. Gives the limit that forbade one."""
        work = self.work
        for call in unanswered_calls(work.history):
            if limit := self._tool_limit_reached():
                return limit
            approved, work.approved = work.approved, None
            if offer.question and call.id != approved and (tool := self.context.toolbox.tools.get(call.name)):
                async with self.holder.interruptible():
                    if (question := await offer.question(tool, call)) is not None:
                        raise pauses.Asks(call.id, question)
            await self._call(call)
        return None

    async def _call(self, call: Call) -> None:
        work, progress = self.work, self.work.progress
        activity = Activity(work.reply_id, call.id, call.name, call.arguments, "running")
        async with self.holder.interruptible():
            self._cut_off = unknown_outcome("the turn ended while it ran")
            self.holder.show(activity)
            result = await self.context.toolbox.call(call, self.limits.tool_seconds, work.session.unsure_tools)
        progress.tool_calls += 1
        progress.tool_errors = progress.tool_errors + 1 if result.error else 0
        text = shorten(result.text, self.context.result_limit)
        entry = Entry("tool", text, work.reply_id, attachments=result.images, call_id=call.id, error=result.error)
        whole = {"text": result.text, "data": result.data} if result.data or text != result.text else None
        await self.holder.commit(turns.checkpoint, entry, whole, work.tool_of(call) if result.unknown else None)
        self._cut_off = None
        self.holder.show(replace(activity, state="error" if result.error else "done", result=text))

    def _limit_reached(self) -> str | None:
        """The limit that forbids another step."""
        if self.work.progress.steps >= self.limits.steps:
            return f"{self.limits.steps} steps"
        if self.work.progress.tool_errors >= self.limits.tool_errors:
            return f"{self.limits.tool_errors} tool errors in a row"
        return f"{self.limits.seconds:g} seconds" if self.holder.out_of_time else None

    def _tool_limit_reached(self) -> str | None:
        if self.work.progress.tool_calls >= self.limits.tool_calls:
            return f"{self.limits.tool_calls} tool calls"
        return self._limit_reached() if self.work.progress.tool_errors >= self.limits.tool_errors else None

    async def _end_early(self, error: Exception) -> None:
        if isinstance(error, Interrupted):
            step, trouble = self.holder.unfinished_step(), self.patience.trouble
            if self.holder.stopped or not trouble or (step and step.text):
                ending = Ending("stopped") if self.holder.stopped else Ending("limit", cause=self._limit_reached())
                return await self._end(replace(ending, cut_off=self._cut_off), step)
            error = ModelError("final", f"The turn's time ran out while its model failed. {trouble}")
        work, cause = self.work, redact(storable(str(error)))[:1000]
        kind = error.kind if isinstance(error, ModelError) else None
        if isinstance(error, ContextTooSmall) or (kind == "overflow" and not self.context.turn_is_tiny()):
            ending = Ending("refused", "context_too_small", cause, withdraw=not work.progress.steps)
        elif kind:
            ending = Ending("failed", "model_failed", cause, withdraw=kind == "rejected")
        else:
            log.exception("The turn broke", exc_info=error)
            ending = Ending("failed", "turn_failed", f"{type(error).__name__}: {cause}", self._cut_off)
        log.warning("The turn has ended as %s (%s): %s", ending.status, ending.code, error)
        return await self._end(ending)

    async def _end(self, ending: Ending, step: Entry | None = None) -> None:
        self.ending = ending
        await self.holder.commit(endings.finish, ending, step)
