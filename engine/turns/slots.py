"""Bounds the turns that run in this process, and shares them fairly between agents."""

import asyncio
from collections import Counter, deque

from engine.errors import Unavailable

Agent = str | None
"""An agent's name. The turns that belong to no agent count as one agent together."""


class Slots:
    """`most` turns run, and about as many again may wait."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.running = 0
        self._running = Counter[Agent]()
        self._waiting: dict[Agent, deque[asyncio.Future[None]]] = {}
        self.in_hand = 0
        """Turns that run or wait, and messages that are being stored."""
        self._in_hand = Counter[Agent]()

    def check(self, agent: Agent) -> None:
        """Past the limit, only an agent that has less than an even share may bring more."""
        if self.in_hand >= 2 * self.most and self._in_hand[agent] * len(self._in_hand) >= 2 * self.most:
            raise Unavailable("overloaded", "The server has too much to do. Try again shortly.", retry_after=2)

    def count(self, agent: Agent, change: int) -> None:
        self.in_hand += change
        _add(self._in_hand, agent, change)

    def take(self, agent: Agent) -> bool:
        if self.running >= self.most:
            return False
        self.running += 1
        _add(self._running, agent, 1)
        return True

    async def wait(self, agent: Agent) -> None:
        """Returns with a slot taken."""
        given = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(agent, deque()).append(given)
        try:
            await given
        except asyncio.CancelledError:
            if not given.cancelled():
                self.free(agent)
            raise

    def free(self, agent: Agent) -> None:
        """The slot goes to the agent that has the fewest, and among equals to each in turn."""
        self.running -= 1
        _add(self._running, agent, -1)
        while self._waiting:
            chosen = min(self._waiting, key=self._running.__getitem__)
            queue = self._waiting.pop(chosen)
            given = queue.popleft()
            if queue:
                self._waiting[chosen] = queue
            if not given.cancelled():
                self.take(chosen)
                return given.set_result(None)
        return None


def _add(counts: Counter[Agent], agent: Agent, change: int) -> None:
    counts[agent] += change
    if not counts[agent]:
        del counts[agent]
