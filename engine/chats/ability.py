"""The tools of a hosted chat. They need the accounts and the admin API, so the application supplies them."""

from collections.abc import Awaitable, Callable

from engine.agents import Snapshot
from engine.sessions import Work
from engine.turns import Ability, Offer


class ChatTools(Ability):
    name = "chat_tools"

    def __init__(self, add_tools: Callable[[Work, Offer], Awaitable[Offer]]) -> None:
        self._add_tools = add_tools

    def serves(self, snapshot: Snapshot) -> bool:
        return snapshot.body.account is not None

    async def adjust(self, work: Work, offer: Offer) -> Offer:
        return await self._add_tools(work, offer)
