"""Whether an agent's cases have passed on exactly the draft as it is now."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import Connection, Row, select

from engine.agents import Body, snapshots
from engine.errors import Conflict
from engine.store.tables.replay import cases
from engine.store.tables.replay_shapes import ERASED, WHY_ERASED

_MOST_NAMED = 10


class Check(Struct):
    case: str
    state: Literal["passed", "failed", "not_run", "no_expectations"]
    """`not_run` also once the draft or the case has changed. With `no_expectations`, the reply merely finished."""
    unmet: list[str]
    replay_id: str | None


class Checks(Struct):
    required: bool
    """The draft or a version that customers get has `require_checks`."""
    passed: bool
    """There is a case, each has run, and none has failed."""
    checks: list[Check]


def status(conn: Connection, agent: Row[Any], body: Body) -> Checks:
    # The published versions count, or switching the setting off would be an override that nobody sees.
    published = [
        snapshots.load(conn, each).draft for each in (agent.live_snapshot_id, agent.canary_snapshot_id) if each
    ]
    required = body.draft["require_checks"] or any(each.require_checks for each in published)
    query = select(cases.c.name, cases.c.revision, cases.c.checked_draft, cases.c.checked_in, cases.c.verdicts)
    draft = body.fingerprint()
    checks = [_check(row, draft) for row in conn.execute(query.filter_by(agent=agent.name).order_by(cases.c.name))]
    is_open = any(check.state in ("failed", "not_run") for check in checks)
    return Checks(required, bool(checks) and not is_open, checks)


def admit(conn: Connection, agent: Row[Any], body: Body, note: str, override: str | None) -> str:
    """Part of the transaction that publishes. Gives the version's note, which tells of an override."""
    found = status(conn, agent, body)
    if found.passed or not found.required:
        return note
    if override:
        return f"{note} (Checks overridden: {override})".strip()
    if not found.checks:
        message = f"The draft cannot be published, because checks are required and {agent.name!r} has no case."
        raise Conflict("no_cases", f"{message} Add one, or override the checks.")
    failed, not_run = ([each.case for each in found.checks if each.state == state] for state in ("failed", "not_run"))
    if failed:
        message = f"The draft cannot be published, because these checks fail on it: {_named(failed)}."
    else:
        message = f"The draft cannot be published until these checks have run on it: {_named(not_run)}."
        message += f" Run them in the console or with `stellwerk check {agent.name}`."
    raise Conflict("checks_failed" if failed else "checks_not_run", message, failed=failed, not_run=not_run)


def _check(row: Row[*tuple[Any, ...]], draft: str) -> Check:
    if row.revision == ERASED:
        return Check(row.name, "failed", [WHY_ERASED], None)
    if row.checked_draft != draft:
        return Check(row.name, "not_run", [], None)
    if not row.verdicts:
        return Check(row.name, "no_expectations", [], row.checked_in)
    unmet = [verdict.expectation for verdict in row.verdicts if not verdict.passed]
    return Check(row.name, "failed" if unmet else "passed", unmet, row.checked_in)


def _named(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
