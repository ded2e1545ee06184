"""The turn loop: gather input, fit the context, ask the model, run tools, checkpoint."""

import logging
from collections.abc import Awaitable, Callable

from engine.base.log_context import working_for
from engine.base.redaction import acting_for, redact
from engine.base.text import storable
from engine.messages import Entry, since_last_step
from engine.models import ModelError, Models, Patience
from engine.sessions import Details, Ending, LockLost, Work, presentations, turns
from engine.store import Outage
from engine.turns import compaction, conclusion, limits, pauses
from engine.turns.abilities import Abilities
from engine.turns.ability import Offer, Passages
from engine.turns.asker import Asker
from engine.turns.attachments.reader import Reader
from engine.turns.context import Context, ContextTooSmall
from engine.turns.lease import Interrupted, Lease
from engine.turns.tool_calls import ToolCalls

log = logging.getLogger(__name__)


class Turn:
    def __init__(
        self,
        work: Work,
        lease: Lease,
        patience: Patience,
        reader: Reader,
        models: Models,
        abilities: Abilities,
        outcomes: Callable[[str], Awaitable[None]],
    ) -> None:
        """`outcomes` waits until no action of a session is running."""
        self.work = work
        self.lease = lease
        self.patience = patience
        self.ending: Ending | None = None
        self._reader = reader
        self._models = models
        self._abilities = abilities
        self._outcomes = outcomes
        self._tool_calls = ToolCalls(work, lease)
        self._context = Context.of(work, Offer(persona=work.snapshot.draft.persona))
        self._passages: Passages | None = None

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
        offer, context, asker = await self._prepare()
        verification = work.session.verification
        # Tools come first, since a turn that was taken over may begin with calls that have no result yet.
        while not (limit := await self._tool_calls.run(context, offer)):
            if presentations.are_due(work):
                return await self._end(Ending("answered"))
            if limit := limits.forbidding_step(work, lease):
                break
            if verification != work.session.verification:
                verification = work.session.verification
                offer, context, asker = await self._prepare()
            await self._gather_input()
            async with lease.interruptible():
                await self._reader.read()
                step = await asker.next_step()
            if step.calls:
                await lease.commit(turns.checkpoint, step, self._details(step))
                continue
            room = context.room() if work.appends and not limits.forbidding_step(work, lease) else 0
            ending = Ending.after_text(asker.text_cut_by)
            if (await lease.commit(conclusion.finish, ending, step, self._details(step), room)).ended:
                return None
            lease.show_checkpoint()  # Appended messages have superseded the step, so its text is taken back.
        return await self._end(Ending("limit", cause=limit))

    async def _prepare(self) -> tuple[Offer, Context, Asker]:
        """Ask the abilities: when the turn begins, and again when a tool has verified the person."""
        work, lease = self.work, self.lease
        async with lease.interruptible():
            offer = await self._abilities.offer(work)
        self._context = context = Context.of(work, offer)
        work.footers, self._passages = offer.footers, offer.passages
        return offer, context, Asker(context, offer, lease, self.patience, self._reader, self._models)

    async def _gather_input(self) -> None:
        await self.lease.wait_for_quiet()
        if self.lease.input_waits:
            await self.lease.commit(turns.gather, self._context.room())
        self.work.gather_up_to = awaited = 0
        while any(e.cue and e.cue.awaits_outcome and e.seq > awaited for e in since_last_step(self.work.history)):
            awaited = self.work.history[-1].seq
            async with self.lease.interruptible():
                await self._outcomes(self.work.session.id)
            await self.lease.commit(turns.gather_prompts, self._context.room())

    async def _compact_by_hand(self) -> None:
        async with self.lease.interruptible():
            await compaction.compact(self._models, self._context, self.lease, self.patience, by_hand=True)
        await self._end(Ending("answered"))

    async def _end_early(self, error: Exception) -> None:
        work, lease, cut_off = self.work, self.lease, self._tool_calls.cut_off
        if isinstance(error, Interrupted):
            step, trouble = lease.unfinished_step(), self.patience.trouble
            if lease.stopped:
                return await self._end(Ending("stopped", cut_off=cut_off), step)
            if not trouble or (step and step.text):
                return await self._end(Ending("limit", None, limits.forbidding_step(work, lease), cut_off), step)
            error = ModelError("final", f"The turn's time ran out while its model failed. {trouble}")
        cause = redact(storable(str(error)))[:1000]
        kind = error.kind if isinstance(error, ModelError) else None
        if isinstance(error, ContextTooSmall) or (kind == "overflow" and not self._context.turn_is_tiny()):
            ending = Ending("refused", "context_too_small", cause, withdraw=not work.progress.steps)
        elif kind:
            ending = Ending("failed", "model_failed", cause, withdraw=kind == "rejected")
        else:
            log.exception("The turn broke", exc_info=error)
            ending = Ending("failed", "turn_failed", f"{type(error).__name__}: {cause}", cut_off)
        log.warning("The turn has ended as %s (%s): %s", ending.status, ending.code, error)
        return await self._end(ending)

    async def _end(self, ending: Ending, step: Entry | None = None) -> None:
        self.ending = ending
        await self.lease.commit(conclusion.finish, ending, step, self._details(step))

    def _details(self, step: Entry | None) -> Details | None:
        return self._passages.details(step) if self._passages and step else None
