"""What the team reads of Insight, and the monthly budget that it sets there."""

from collections.abc import Sequence

from sqlalchemy import Connection

from engine.agents import Publisher, canaries, stored_agents
from engine.errors import Invalid, NotFound
from engine.insight import budget, comparison, figures, rollup_steps, unanswered
from engine.insight.budget import Budget, BudgetSettings
from engine.insight.comparison import Comparison
from engine.insight.figures import Dimension, Figures, Group, Selection
from engine.insight.unanswered import Unanswered
from engine.knowledge import KnowledgeCost, costs
from engine.sessions import Kind
from engine.store import Store

_UNANSWERED_PER_READ = 250


class Reports:
    def __init__(self, store: Store, publisher: Publisher, currency: str) -> None:
        self._store = store
        self._publisher = publisher
        self._currency = currency

    async def figures(self, selection: Selection, by: Sequence[Dimension]) -> tuple[Figures, list[Group]]:
        """The total and its groups. Every turn that has ended is in them."""

        def read(conn: Connection) -> tuple[Figures, list[Group]]:
            if selection.agent:
                stored_agents.require(conn, selection.agent)
            if selection.since > selection.until:
                raise Invalid("invalid_request", f"since: must not be after {selection.until}")
            return figures.grouped(conn, selection, by)

        await rollup_steps.catch_up(self._store, self._currency)
        return await self._store.read(read)

    async def knowledge_costs(self, selection: Selection) -> list[KnowledgeCost]:
        """Empty if the selection names more than its days, since a base has no agent, channel or version."""
        if selection != Selection(selection.since, selection.until):
            return []
        return await self._store.read(costs.of_days, *map(figures.day_number, (selection.since, selection.until)))

    async def canary(self, agent: str) -> Comparison:
        """The agent's latest canary, open or not, beside the live version."""

        def read(conn: Connection) -> Comparison:
            stored_agents.require(conn, agent)
            if canary := canaries.latest(conn, agent):
                return Comparison(canary, *comparison.compare(conn, agent, canary), self._currency)
            raise NotFound("no_canary", f"The agent {agent!r} has never had a canary.")

        await rollup_steps.catch_up(self._store, self._currency)
        return await self._store.read(read)

    async def budget(self, agent: str) -> Budget:
        return await self._store.read(budget.describe, self._publisher, agent, self._currency)

    async def save_budget(self, agent: str, settings: BudgetSettings) -> Budget:
        """The team is alerted at once if the new budget is nearly spent already."""

        def save(conn: Connection) -> Budget:
            budget.save(conn, self._publisher, agent, settings)
            rollup_steps.check_budget(conn, agent, self._currency)
            return budget.describe(conn, self._publisher, agent, self._currency)

        return await self._store.configure(save)

    async def unanswered(
        self, agent: str | None, kind: Kind | None, limit: int, before: int | None = None
    ) -> list[Unanswered]:
        """Newest first. A long list is read in several transactions, so that none takes long."""
        found: list[Unanswered] = []
        while wanted := min(limit - len(found), _UNANSWERED_PER_READ):
            more = await self._store.read(unanswered.page, agent, kind, wanted, found[-1].id if found else before)
            found += more
            if len(more) < wanted:
                break
        return found

    async def dismiss_unanswered(self, number: int) -> None:
        await self._store.write(unanswered.dismiss, number)

    async def question_for(self, base: str, number: int) -> str | None:
        """The question of an entry that is about to be answered in this base."""
        return await self._store.read(unanswered.question_for, base, number)

    async def close_answered(self, base: str, questions: Sequence[str], number: int | None = None) -> None:
        """The base has got an answer to these questions. Take off the entry `number`, and each that asks the same."""
        if number is not None:
            await self._store.write(unanswered.close, [number])
        questions = list(filter(None, questions))
        numbers = await self._store.read(unanswered.candidates, base, questions)
        for start in range(0, len(numbers), _UNANSWERED_PER_READ):
            some = numbers[start : start + _UNANSWERED_PER_READ]
            if equal := await self._store.read(unanswered.asking, some, questions):
                await self._store.write(unanswered.close, equal)
