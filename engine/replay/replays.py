"""What the team does with replays: estimate, start, read and cancel them."""

from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection

from engine.agents import Publisher, stored_agents
from engine.errors import NotFound
from engine.replay import gate, jobs, selection
from engine.replay.gate import Checks
from engine.replay.jobs import Compared, Mark, Replay
from engine.replay.selection import Choice, Estimate
from engine.sessions import Transact, turns
from engine.store import Store


class Replays:
    def __init__(self, store: Store, transact: Transact, publisher: Publisher, wake_runner: Callable[[], None]) -> None:
        self._store = store
        self._transact = transact
        self._publisher = publisher
        self._wake_runner = wake_runner

    async def estimate(self, agent: str, choice: Choice) -> Estimate:
        return await self._store.read(selection.estimate, self._publisher, agent, choice)

    async def start(self, agent: str, choice: Choice, author: str) -> Replay:
        """The chosen turns then run on the draft in the background."""
        chosen = await self._store.read(selection.choose, self._publisher, agent, choice)
        started = await self._store.configure(jobs.create, self._publisher, agent, chosen, author)
        self._wake_runner()
        return started

    async def of_agent(self, agent: str) -> list[Replay]:
        return await self._store.read(jobs.of_agent, self._publisher, agent)

    async def get(self, replay_id: str) -> Replay:
        return await self._store.read(jobs.get, self._publisher, replay_id)

    async def compared(
        self, replay_id: str, only: Mark | None, case: str | None, offset: int, limit: int
    ) -> list[Compared]:
        return await self._store.read(jobs.compared, replay_id, only, case, offset, limit)

    async def cancel(self, replay_id: str) -> Replay:
        """Stop the running turns and drop the waiting ones. The finished ones stay."""
        for session_id in await self._store.write(jobs.stop, replay_id, "cancelled"):
            with suppress(NotFound):
                await self._transact(turns.request_stop, session_id)
        return await self.get(replay_id)

    async def checks(self, agent: str) -> Checks:
        """Each case's latest verdict on the draft as it is now."""

        def read(conn: Connection) -> Checks:
            body, _ = self._publisher.freeze(conn, agent)
            return gate.status(conn, stored_agents.require(conn, agent), body)

        return await self._store.read(read)
