"""Stores what the abilities have to tell the model, at the end of the history."""

from msgspec.structs import replace

from engine.messages import Entry, Reference
from engine.sessions import turns
from engine.turns import briefing
from engine.turns.ability import Offer
from engine.turns.context import Context
from engine.turns.lease import Lease


class Briefer:
    def __init__(self, context: Context, offer: Offer, lease: Lease) -> None:
        self._work = work = context.work
        self._context = context
        self._offer = offer
        self._lease = lease
        self._sent_up_to = work.session.last_seq if work.resumed else 0
        """The turn that this one carries on may have sent these entries, so they must stay as they are."""

    async def update(self) -> None:
        """Called before each request. What is new is stored first, so that no later request can lack it."""
        work, offer = self._work, self._offer
        told = briefing.facts_in(work.history)
        if withdrawn := told.keys() - offer.facts.keys():
            await self._annotate([_without(entry, withdrawn) for entry in work.history if withdrawn & {*entry.facts}])
        facts = {key: line for key, line in offer.facts.items() if line != told.get(key, "")}
        passages = await offer.passages.look_up(self._context.passage_limit) if offer.passages else ()
        if work.history[-1].seq > self._sent_up_to:
            await self._add_to_latest(facts, passages)
        else:
            await self._add_to_latest({}, passages)  # An entry that was sent has had its search.
            if facts:
                await self._lease.commit(turns.checkpoint, Entry("briefing", reply_id=work.reply_id, facts=facts))
        self._context.brief()

    async def _add_to_latest(self, facts: dict[str, str], passages: tuple[Reference, ...]) -> None:
        if facts or passages:
            last = self._work.history[-1]
            await self._annotate([replace(last, facts=last.facts | facts, passages=last.passages + passages)])

    async def _annotate(self, entries: list[Entry]) -> None:
        await self._lease.commit(turns.annotate, entries)
        changed = {entry.seq: entry for entry in entries}
        self._work.history = [changed.get(entry.seq, entry) for entry in self._work.history]


def _without(entry: Entry, keys: set[str]) -> Entry:
    return replace(entry, facts={key: line for key, line in entry.facts.items() if key not in keys})
