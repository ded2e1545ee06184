"""All abilities, asked together."""

import asyncio
from collections.abc import Mapping
from typing import Any

from engine.actions import Equipment
from engine.agents import Draft, Outside, Snapshot
from engine.sessions import Work
from engine.turns.ability import Ability, Offer


class Abilities(list[Ability]):
    """The abilities' order is that of their prompt texts and tools, and that in which they `adjust`."""

    def serving(self, snapshot: Snapshot) -> list[Ability]:
        return [ability for ability in self if ability.serves(snapshot)]

    async def offer(self, work: Work) -> Offer:
        """What the abilities that are on in the turn's snapshot give it."""
        on = self.serving(work.snapshot)
        offer = Offer.merged(work.snapshot.draft.persona, [await ability.offer(work) for ability in on])
        for ability in on:
            offer = await ability.adjust(work, offer)
        return offer

    async def equip(self, work: Work, identity: Mapping[str, Any]) -> Equipment:
        """What an action needs to run."""
        offer = await self.offer(work)
        return Equipment({(tool.source, tool.name): tool for tool in offer.tools}, offer.verified_in(work.session))

    async def inspect(self, agent: str, live: Snapshot | None, draft: Draft) -> Outside:
        on = [each for each in self if each.is_on(draft) or (live and each.serves(live))]
        found = await asyncio.gather(*(ability.inspect(agent, live.draft if live else None, draft) for ability in on))
        return Outside(
            [problem for each in found for problem in each.problems],
            [change for each in found for change in each.changes],
            [record for each in found for record in each.records],
            [notice for each in found for notice in each.notices],
        )

    def tool_names(self) -> list[str]:
        """The names of all built-in tools."""
        return [name for ability in self for name in ability.tool_names]
