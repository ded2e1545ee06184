"""All abilities, asked together."""

import asyncio
import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from engine.actions import Equipment
from engine.agents import Draft, Outside, Snapshot
from engine.messages import Verification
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

    async def equip(self, work: Work, identity: Mapping[str, Any], asked_at: float) -> Equipment:
        """What an action needs to run. A verification that held at `asked_at` holds for it still.

        An action that does not rest on the verification gets what the session is known as without it.
        """
        found = work.session.verification
        if found and asked_at < found.until:
            equipment = await self._equip(work, replace(found, until=math.inf))
            if all(equipment.verified.get(name) == value for name, value in identity.items()):
                return equipment
        return await self._equip(work, None)

    async def _equip(self, work: Work, verification: Verification | None) -> Equipment:
        work = dataclasses.replace(work, session=replace(work.session, verification=verification))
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
