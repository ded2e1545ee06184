"""Saving, publishing and rolling back. Each method is one transaction, or a part of one."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from msgspec import Struct
from sqlalchemy import Connection, Row, insert, select, update

from engine.agents import canaries, differences, periods, prices, snapshots, stored_agents
from engine.agents.canaries import Canary
from engine.agents.differences import Difference
from engine.agents.draft import Draft
from engine.agents.freezer import Freezable, freeze, refuse_problems
from engine.agents.snapshots import Body
from engine.base.dumps import dump_of
from engine.errors import Conflict
from engine.store import Use, resources
from engine.store.tables import NOW
from engine.store.tables.config import agents

Gate = Callable[[Connection, Row[Any], Body, str, str | None], str]
"""May refuse a publish. It takes the agent's row, the body, the note and a reason to override, and gives the note."""


class Agent(Struct):
    name: str
    draft: Annotated[dict[str, Any], dump_of(Draft)]
    revision: int
    """Counts the saves of the draft."""
    live_version: int | None
    changes: list[Difference]
    """What publishing would change. It includes edits to the profiles that the draft uses."""
    problems: list[str]
    """What keeps the draft from being published."""
    updated_at: float
    canary: Canary | None
    """The latest one, open or not."""
    retention_days: int | None
    """The period that is in force. Null if all sessions are kept."""


class Publisher:
    def __init__(self, abilities: Sequence[Freezable], gate: Gate) -> None:
        self._abilities = abilities
        self._gate = gate

    def freeze(self, conn: Connection, name: str) -> tuple[Body, list[str]]:
        """The agent's draft as a snapshot would hold it, and every problem that keeps it from running."""
        return freeze(conn, name, stored_agents.load_draft(conn, name), self._abilities)

    def runnable(self, conn: Connection, name: str) -> Body:
        """The agent's draft as a snapshot would hold it, for trying it. A draft that has problems is refused."""
        body, problems = self.freeze(conn, name)
        refuse_problems(problems, "The draft cannot run")
        return body

    def save_draft(self, conn: Connection, name: str, draft: Draft, expected_revision: int | None = None) -> Agent:
        """Create the agent or replace its draft. Revision 0 expects that there is no agent yet."""
        values = draft.model_dump(mode="json")
        old = conn.execute(select(agents).where(agents.c.name == name)).first()
        revision = old.revision if old else 0
        _expect(revision, expected_revision)
        row = {"draft": values, "revision": revision + 1, "updated_at": NOW}
        if not old:
            conn.execute(insert(agents).values(name=name, **row))
        elif old.draft != values:
            conn.execute(update(agents).where(agents.c.name == name).values(row))
        return self.describe(conn, name)

    def describe(self, conn: Connection, name: str) -> Agent:
        row = stored_agents.require(conn, name)
        body, problems = self._publishable(conn, row)
        live = snapshots.load(conn, row.live_snapshot_id) if row.live_snapshot_id else None
        changes = differences.between(live.body if live else None, body)
        version = live.version if live else None
        canary = canaries.latest(conn, name)
        days = periods.in_force(conn, name)
        return Agent(name, body.draft, row.revision, version, changes, problems, row.updated_at, canary, days)

    def describe_all(self, conn: Connection) -> list[Agent]:
        return [self.describe(conn, name) for name in conn.scalars(select(agents.c.name).order_by(agents.c.name)).all()]

    def publish(
        self,
        conn: Connection,
        name: str,
        note: str = "",
        author: str = "",
        expected_revision: int | None = None,
        known_problems: Sequence[str] = (),
        canary_percent: float | None = None,
        override_checks: str | None = None,
    ) -> int:
        """`known_problems` are those that were found outside the database, to be named with the rest."""
        row = stored_agents.require(conn, name)
        _expect(row.revision, expected_revision)
        body, problems = self._publishable(conn, row)
        refuse_problems([*problems, *known_problems], "The draft cannot be published")
        note = self._gate(conn, row, body, note, override_checks)
        if canary_percent is not None:
            body = periods.at_least(body, periods.in_force(conn, name))
        return stored_agents.go_live(conn, name, body, note, author, canary_percent)

    def rollback(self, conn: Connection, name: str, version: int, author: str = "") -> int:
        """Publish a copy of an old snapshot, which keeps sessions at least as long as now. The draft stays as it is."""
        body = periods.at_least(stored_agents.load_version(conn, name, version).body, periods.in_force(conn, name))
        problems = [
            f"the {use.kind} {use.name!r} was deleted{' or has another URL' if use.url else ''}"
            for use in body.uses
            if not self._is_intact(conn, use)
        ]
        refuse_problems(problems or prices.problems(conn, name, body), f"Version {version} cannot be restored")
        return stored_agents.go_live(conn, name, body, f"Rollback to version {version}", author)

    def _publishable(self, conn: Connection, row: Row[Any]) -> tuple[Body, list[str]]:
        body, problems = freeze(conn, row.name, Draft.parse(row.draft), self._abilities)
        return body, problems + prices.problems(conn, row.name, body)

    def _is_intact(self, conn: Connection, use: Use) -> bool:
        return resources.is_intact(conn, use) or any(ability.keeps(conn, use) for ability in self._abilities)


def _expect(revision: int, expected: int | None) -> None:
    if expected is not None and expected != revision:
        message = f"Someone else has saved the draft: it is at revision {revision}, not {expected}."
        raise Conflict("draft_changed", message, revision=revision)
