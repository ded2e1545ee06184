"""Saving, publishing, rolling back and copying, each with its review. A method is one transaction, or a part of one."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from msgspec import Struct
from sqlalchemy import Connection, Row, insert, select, update

from engine.agents import canaries, differences, periods, prices, revisions, snapshots, stored_agents
from engine.agents.canaries import Canary
from engine.agents.differences import Difference
from engine.agents.draft import Draft
from engine.agents.freezer import Freezable, freeze, refuse_problems
from engine.agents.reviews import Review
from engine.agents.snapshots import Body
from engine.base.dumps import dump_of
from engine.store import Use, resources
from engine.store.tables import NOW
from engine.store.tables.config import agents

Gate = Callable[[Connection, Row[Any], Body, str, str | None], str]
"""May refuse a publish. It takes the agent's row, the body, the note and a reason to override, and gives the note."""


class Agent(Struct):
    name: str
    draft: Annotated[dict[str, Any], dump_of(Draft)]
    revision: int
    """It changes with all that publishing would freeze: the draft, its profiles, HTTP tools and private skills."""
    live_version: int | None
    changes: list[Difference]
    """What publishing would change, but for the new arguments of MCP tools, which only its review has."""
    problems: list[str]
    """What keeps the draft from being published."""
    updated_at: float
    canary: Canary | None
    """The latest one, open or not."""
    retention_days: int | None
    """The period that is in force. Null if all sessions are kept."""


class Publishing(Struct):
    note: str = ""
    author: str = ""
    revision: int | None = None
    review: str | None = None
    canary_percent: float | None = None
    override_checks: str | None = None


class Outside(Struct):
    """What only outside services can tell about a publish. They are asked before its transaction."""

    problems: list[str] = []
    changes: list[Difference] = []
    """What a service has changed, and publishing would let through."""
    records: list[Callable[[Connection, int], None]] = []
    """They store what was seen for the new version, in its transaction, so that it admits no more than `changes`."""
    notices: list[str] = []
    """What the review should point out."""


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
        saves = old.revision if old else 0
        if expected_revision is not None and not revisions.has_same_draft(saves, expected_revision):
            raise revisions.outdated(saves, self.describe(conn, name).revision if old else 0, expected_revision)
        row = {"draft": values, "revision": saves + 1, "updated_at": NOW}
        if not old:
            conn.execute(insert(agents).values(name=name, **row))
        elif old.draft != values:
            conn.execute(update(agents).where(agents.c.name == name).values(row))
        return self.describe(conn, name)

    def describe(self, conn: Connection, name: str) -> Agent:
        row = stored_agents.require(conn, name)
        body, problems = self._publishable(conn, row)
        live = snapshots.load(conn, row.live_snapshot_id) if row.live_snapshot_id else None
        changes = self._between(conn, live.body if live else None, body)
        version = live.version if live else None
        canary = canaries.latest(conn, name)
        days = periods.in_force(conn, name)
        revision = revisions.of(row.revision, body)
        return Agent(name, body.draft, revision, version, changes, problems, row.updated_at, canary, days)

    def describe_all(self, conn: Connection) -> list[Agent]:
        return [self.describe(conn, name) for name in conn.scalars(select(agents.c.name).order_by(agents.c.name)).all()]

    def review_publish(self, conn: Connection, name: str, outside: Outside) -> Review:
        body, problems = self._publishable(conn, stored_agents.require(conn, name))
        return self._review_going_live(
            conn, name, body, [*problems, *outside.problems], outside.changes, outside.notices
        )

    def publish(self, conn: Connection, name: str, asked: Publishing, outside: Outside) -> int:
        row = stored_agents.require(conn, name)
        body, problems = self._publishable(conn, row)
        if asked.revision is not None and asked.revision != (revision := revisions.of(row.revision, body)):
            raise revisions.outdated(row.revision, revision, asked.revision)
        if asked.review:
            self.review_publish(conn, name, outside).require(asked.review)
        refuse_problems([*problems, *outside.problems], "The draft cannot be published")
        note = self._gate(conn, row, body, asked.note, asked.override_checks)
        if asked.canary_percent is not None:
            body = periods.at_least(body, periods.in_force(conn, name))
        version = stored_agents.go_live(conn, name, body, note, asked.author, asked.canary_percent)
        for record in outside.records:
            record(conn, version)
        return version

    def review_version(self, conn: Connection, name: str, version: int) -> Review:
        """What the version changed, beside the one that was live when it was published."""
        body = stored_agents.load_version(conn, name, version).body
        earlier = stored_agents.live_before(conn, name, version)
        old = stored_agents.load_version(conn, name, earlier).body if earlier else None
        return Review.of(body, earlier, self._between(conn, old, body))

    def review_rollback(self, conn: Connection, name: str, version: int) -> Review:
        body, problems = self._restorable(conn, name, version)
        asked = periods.of(stored_agents.load_version(conn, name, version).body)
        retention = periods.notice(periods.of(body), asked, version)
        return self._review_going_live(conn, name, body, problems, notices=[retention])

    def rollback(self, conn: Connection, name: str, version: int, author: str = "", review: str | None = None) -> int:
        """Publish a copy of an old snapshot, which keeps sessions at least as long as now. The draft stays as it is."""
        if review:
            self.review_rollback(conn, name, version).require(review)
        body, problems = self._restorable(conn, name, version)
        refuse_problems(problems, f"Version {version} cannot be restored")
        return stored_agents.go_live(conn, name, body, f"Rollback to version {version}", author, copy_of=version)

    def review_copy(self, conn: Connection, name: str, version: int) -> Review:
        wanted = stored_agents.load_version(conn, name, version).body
        today, _ = freeze(conn, name, Draft.parse(wanted.draft), self._abilities)
        private = {each.name: wanted.frozen.get(each.name, {}) for each in self._abilities if each.is_private}
        before = today.model_copy(update={"draft": stored_agents.load_draft(conn, name).model_dump(mode="json")})
        after = today.model_copy(update={"frozen": today.frozen | private})
        return Review.of(after, None, self._between(conn, before, after), left_out=self._between(conn, wanted, after))

    def copy_to_draft(self, conn: Connection, name: str, version: int, review: str | None = None) -> Agent:
        """Bring back all of a version that is the agent's own. Profiles and HTTP tools may serve other agents too."""
        if review:
            self.review_copy(conn, name, version).require(review)
        snapshot = stored_agents.load_version(conn, name, version)
        for ability in self._abilities:
            if ability.is_private:
                ability.restore(conn, name, snapshot.draft, snapshot.body.frozen.get(ability.name, {}))
        return self.save_draft(conn, name, Draft.parse(snapshot.body.draft))

    def _review_going_live(
        self,
        conn: Connection,
        name: str,
        body: Body,
        problems: Sequence[str],
        admitted: Sequence[Difference] = (),
        notices: Sequence[str | None] = (),
    ) -> Review:
        live = stored_agents.live_snapshot(conn, name)
        changes = [*admitted, *self._between(conn, live.body if live else None, body)]
        notices = [canaries.ending_notice(conn, name), *notices]
        return Review.of(body, live.version if live else None, changes, problems, notices)

    def _between(self, conn: Connection, old: Body | None, new: Body) -> list[Difference]:
        return differences.between(conn, self._abilities, old, new)

    def _restorable(self, conn: Connection, name: str, version: int) -> tuple[Body, list[str]]:
        body = periods.at_least(stored_agents.load_version(conn, name, version).body, periods.in_force(conn, name))
        problems = [
            f"the {use.kind} {use.name!r} was deleted{' or has another URL' if use.url else ''}"
            for use in body.uses
            if not self._is_intact(conn, use)
        ]
        return body, problems or prices.problems(conn, name, body)

    def _publishable(self, conn: Connection, row: Row[Any]) -> tuple[Body, list[str]]:
        body, problems = freeze(conn, row.name, Draft.parse(row.draft), self._abilities)
        return body, problems + prices.problems(conn, row.name, body)

    def _is_intact(self, conn: Connection, use: Use) -> bool:
        return resources.is_intact(conn, use) or any(ability.keeps(conn, use) for ability in self._abilities)
