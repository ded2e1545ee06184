"""Asks the model for a turn's next step. A request that is refused as too long, or for its content, is made again."""

import logging

from engine.messages import CutBy, Entry
from engine.models import ModelError, Models, Patience, Prompt, remedies
from engine.sessions import turns
from engine.turns import compaction, omissions
from engine.turns.ability import Offer
from engine.turns.attachments.reader import Reader
from engine.turns.briefer import Briefer
from engine.turns.context import Context
from engine.turns.lease import Lease
from engine.turns.omissions import Omission

log = logging.getLogger(__name__)


class Asker:
    def __init__(
        self,
        context: Context,
        offer: Offer,
        lease: Lease,
        patience: Patience,
        reader: Reader,
        models: Models,
    ) -> None:
        self._work = context.work
        self._context = context
        self._briefer = Briefer(context, offer, lease)
        self._offer = offer
        self._passages = offer.passages
        self._lease = lease
        self._patience = patience
        self._reader = reader
        self._models = models
        self._compaction_failed = False
        self.text_cut_by: CutBy | None = None
        """Why the provider broke off the latest step's text, if it did."""

    async def next_step(self) -> Entry:
        try:
            return await self._request(await self._fit())
        except ModelError as error:
            if error.kind == "overflow":  # The real window is smaller than the profile says, or than we estimate.
                if not self._context.shrink():
                    raise ModelError("final", f"The persona and the tools leave no room. {error}") from None
                prompt = await self._fit()
                prompt.is_refitted = True
                return await self._request(prompt)
            if error.kind == "cut":  # The server has cut the prompt, and so shown how large its window really is.
                return await self._request(await self._fit())
            if error.kind in ("invalid", "rejected"):
                for omission in omissions.in_order(self._work.history, self._work.first_seq):
                    if step := await self._request_without(omission):
                        return step
            raise

    async def _fit(self) -> Prompt:
        """A prompt that fits the window. If the context is crowded, older turns are summarised first."""
        context, profiles = self._context, self._work.snapshot.body.profiles
        limits = (
            remedies.limit_of(self._work.history, profiles),
            await self._models.windows.limit(profiles.values()),
        )
        context.narrow(min(filter(None, limits), default=None))
        await self._briefer.update()
        used = context.used()
        if context.is_crowded(used) and not self._compaction_failed:
            # While the request still fits, the summary can be left to a later turn.
            patience = self._patience if used > context.budget else Patience(hurried=True)
            try:
                await compaction.compact(self._models, context, self._lease, patience)
            except ModelError as error:
                log.warning("Compaction failed: %s", error)
                self._compaction_failed = True
            await self._briefer.update()  # The facts may have gone with the older turns.
            used = context.used()
        prompt = context.prompt(used)
        prompt.shorter, prompt.excerpt = context.shorter_prompts, self._passages.excerpt if self._passages else ""
        return prompt

    async def _request(self, prompt: Prompt) -> Entry:
        work, answer = self._work, self._lease.answer(self._offer)
        step = await self._models.ask(work.snapshot.lineup, prompt, answer, work.progress, self._patience)
        step = self._lease.finished_step(step)
        self.text_cut_by = answer.cut_by
        work.progress.steps += 1
        step.reply_id = work.reply_id
        for call in step.calls:
            self._context.toolbox.resolve(call)
        return step

    async def _request_without(self, omission: Omission) -> Entry | None:
        """None if the provider still refuses. If it answers, what was left out stays out of later requests too."""
        work, history = self._work, self._work.history
        work.history = without = omission.left_out_of(history)
        self._context.brief()
        try:
            step = await self._request(self._context.prompt(self._context.used()))
        except ModelError as error:
            if error.kind in ("invalid", "rejected"):
                return None
            raise
        finally:
            work.history = history
        if omission.input:
            work.history = without
            await self._lease.commit(turns.set_aside, omission.input)
        while any(entry.media for entry in work.history if entry.seq in omission.media):
            await self._reader.give_up_media()
        return step
