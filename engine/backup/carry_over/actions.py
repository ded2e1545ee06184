"""An action that the backup holds open does not run a second time, and what has counted towards a limit still does."""

from contextlib import suppress

from sqlalchemy import Connection, func, inspect, select

from engine.actions import records, restored
from engine.backup.carry_over.comparison import Comparison, Findings
from engine.errors import NotFound
from engine.store import upsert
from engine.store.tables.actions import action_uses, actions
from engine.store.tables.config import agents

_ROWS_AT_ONCE = 5000


def find(both: Comparison) -> None:
    """Note what has become of the backup's open actions, and merge the ledgers."""
    if not inspect(both.replaced).has_table(actions.name):
        return
    conn, findings = both.restored, both.findings
    for action in records.all_open(conn):
        with suppress(NotFound):
            findings.actions[action.id] = records.get(both.replaced, action.id)
    add = upsert(conn, action_uses).on_conflict_do_nothing()
    theirs = select(action_uses).where(action_uses.c.agent.in_(conn.scalars(select(agents.c.name)).all()))
    for rows in both.replaced.execute(theirs.execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
        conn.execute(add, [row._asdict() for row in rows])
    waiting = both.replaced.scalar(select(func.count()).where(actions.c.status == "approving")) or 0
    if lost := waiting - sum(each.status == "approving" for each in findings.actions.values()):
        findings.warnings.append(f"These came after the backup, and are gone: actions that wait for approval: {lost}.")


def settle(conn: Connection, findings: Findings) -> None:
    """Also needed where nothing could be compared."""
    unknown = 0
    for action_id in dict.fromkeys([*findings.actions, *(each.id for each in records.all_open(conn))]):
        with suppress(NotFound):  # It has been erased.
            status = restored.catch_up(conn, action_id, findings.actions.get(action_id)).status
            unknown += status == "unknown"
            findings.repeated["actions that had ended"] += status not in (*records.OPEN, "unknown")
    if unknown:
        findings.warnings.append(f"These may have run since the backup, so check them: unknown actions: {unknown}.")
    if not findings.compared and conn.scalar(select(action_uses.c.action).limit(1)):
        findings.warnings.append("Actions that ran after the backup do not count towards customers' limits.")
