"""The turn loop: gather input, fit the context, ask the model, run tools, checkpoint."""

import logging

from msgspec.structs import replace

from engine.base.log_context import working_for
from engine.base.redaction import acting_for, redact
from engine.base.text import shorten, storable
from engine.messages import Activity, Call, CutBy, Entry, unanswered_calls
from engine.models import ModelError, Models, Patience, Prompt, remedies
from engine.sessions import Details, Ending, LockLost, Work, turns
from engine.store import Outage
from engine.tools import Result
from engine.tools.toolbox import unknown_outcome
from engine.turns import compaction, conclusion, omissions, pauses
from engine.turns.abilities import Abilities
from engine.turns.ability import Offer
from engine.turns.attachments.reader import Reader
from engine.turns.briefing import Brief, Briefing
from engine.turns.context import Context, ContextTooSmall
from engine.turns.lease import Interrupted, Lease
from engine.turns.omissions import Omission

log = logging.getLogger(__name__)


class Turn:
    def __init__(
        self, work: Work, lease: Lease, patience: Patience, reader: Reader, models: Models, abilities: Abilities
    ) -> None:
        self.work = work
        self.lease = lease
        self.patience = patience
        self.reader = reader
        self._models = models
        self._abilities = abilities
        self.limits = work.snapshot.draft.limits
        self.context = Context.of(work, Offer(persona=work.snapshot.draft.persona))
        self._briefing: Briefing | None = None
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
            except (LockLost, Outage):  # The runner hands the turn on.
                raise
            except pauses.Asks as asks:
                await self.lease.commit(pauses.ask, asks)
            except Exception as error:
                await self._end_early(error)
        except LockLost:
            log.info("The turn has lost its lock")

    async def _reply(self) -> None:
        work, lease = self.work, self.lease
        async with lease.interruptible():
            offer = await self._abilities.offer(work)
        self.context = Context.of(work, offer)
        work.footers, self._briefing = offer.footers, offer.briefing
        while not (limit := await self._call_tools(offer) or self._limit_reached()):
            await lease.wait_for_quiet()
            if lease.input_waits:
                await lease.commit(turns.gather, self.context.room())
            work.gather_up_to = 0
            async with lease.interruptible():
                await self.reader.read()
                step = await self._ask()
            if step.calls:
                await lease.commit(turns.checkpoint, step, self._details(step))
                continue
            room = self.context.room() if work.appends and not self._limit_reached() else 0
            ending = Ending.after_text(self._text_cut_by)
            if (await lease.commit(conclusion.finish, ending, step, self._details(step), room)).ended:
                return None
            lease.show_checkpoint()  # The step was superseded.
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
            await self.lease.commit(turns.set_aside, omission.input)
        while any(entry.media for entry in work.history if entry.seq in omission.media):
            await self.reader.give_up_media()
        return step

    async def _request(self, prompt: Prompt) -> Entry:
        work, answer = self.work, self.lease.answer()
        step = await self._models.ask(work.snapshot.lineup, prompt, answer, work.progress, self.patience)
        self._text_cut_by = answer.cut_by
        work.progress.steps += 1
        step.reply_id = work.reply_id
        for call in step.calls:
            self.context.toolbox.resolve(call)
        return step

    def _details(self, step: Entry | None) -> Details | None:
        return self._briefing.details(step) if self._briefing and step else None

    async def _fit(self) -> Prompt:
        profiles = self.work.snapshot.body.profiles
        limits = (
            remedies.limit_of(self.work.history, profiles),
            await self._models.windows.limit(profiles.values()),
        )
        self.context.narrow(min(filter(None, limits), default=None))
        brief = await self._briefing.brief(self.context.briefing_limit()) if self._briefing else Brief()
        self.context.briefing = brief.text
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
        prompt.shorter, prompt.excerpt = self.context.shorter_prompts, brief.excerpt
        return prompt

    async def _compact(self, older: list[Entry], patience: Patience) -> None:
        if older:
            summary = await compaction.summarise(self._models, self.context, older, patience)
            await self.lease.commit(turns.save_summary, summary, older[-1].seq)
            self.work.summary, self.work.history = summary, self.work.history[len(older) :]

    async def _compact_by_hand(self) -> None:
        async with self.lease.interruptible():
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
                async with self.lease.interruptible():
                    if (question := await offer.question(tool, call)) is not None:
                        raise pauses.Asks(call.id, question)
            await self._call(call)
        return None

    async def _call(self, call: Call) -> None:
        work, progress = self.work, self.work.progress
        activity = Activity(work.reply_id, call.id, call.name, call.arguments, "running")
        async with self.lease.interruptible():
            self._cut_off = unknown_outcome("the turn ended while it ran")
            self.lease.show(activity)
            result = await self.context.toolbox.call(call, self.limits.tool_seconds, work.session.unsure_tools)
        progress.tool_calls += 1
        progress.tool_errors = progress.tool_errors + 1 if result.error else 0
        text = shorten(result.text, self.context.result_limit)
        entry = Entry("tool", text, work.reply_id, attachments=result.images, call_id=call.id, error=result.error)
        details = Details(result.data, result.text if result.data or text != result.text else None, result.unanswered)
        await self.lease.commit(turns.checkpoint, entry, details, call.tool if result.unknown else None)
        self._cut_off = None
        self.lease.show(replace(activity, state="error" if result.error else "done", result=text))

    def _limit_reached(self) -> str | None:
        """The limit that forbids another step."""
        if self.work.progress.steps >= self.limits.steps:
            return f"{self.limits.steps} steps"
        if self.work.progress.tool_errors >= self.limits.tool_errors:
            return f"{self.limits.tool_errors} tool errors in a row"
        return f"{self.limits.seconds:g} seconds" if self.lease.out_of_time else None

    def _tool_limit_reached(self) -> str | None:
        if self.work.progress.tool_calls >= self.limits.tool_calls:
            return f"{self.limits.tool_calls} tool calls"
        return self._limit_reached() if self.work.progress.tool_errors >= self.limits.tool_errors else None

    async def _end_early(self, error: Exception) -> None:
        if isinstance(error, Interrupted):
            step, trouble = self.lease.unfinished_step(), self.patience.trouble
            if self.lease.stopped or not trouble or (step and step.text):
                ending = Ending("stopped") if self.lease.stopped else Ending("limit", cause=self._limit_reached())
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
        await self.lease.commit(conclusion.finish, ending, step, self._details(step))
