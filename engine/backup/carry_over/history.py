"""The audit log and the record of erasures outlive a restore, so that the next one can repeat them too."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Row, delete, insert, inspect, select

from engine.backup.carry_over.comparison import Comparison
from engine.store import upsert
from engine.store.tables.accounts import audit_log
from engine.store.tables.channels import erased_deliveries
from engine.store.tables.erasures import erasures

Records = list[Row[Any]]

_ROWS_AT_ONCE = 5000
_RECORD = select(*audit_log.c["created_at", "action", "target", "actor_id", "actor", "token", "details"])


def merge_audit_log(both: Comparison) -> Records:
    """Gives the records that the backup lacked, oldest first."""
    conn = both.restored
    known = {tuple(row) for row in conn.execute(select(*audit_log.c["created_at", "action", "target"]))}
    theirs = both.replaced.execute(_RECORD.order_by(audit_log.c.number).execution_options(yield_per=_ROWS_AT_ONCE))
    if later := [record for record in theirs if tuple(record[:3]) not in known]:
        behind = audit_log.c.created_at > later[0].created_at  # These records are numbered anew, to stay in order.
        records = sorted([*later, *conn.execute(_RECORD.where(behind))], key=lambda record: record.created_at)
        conn.execute(delete(audit_log).where(behind))
        conn.execute(insert(audit_log), [record._asdict() for record in records])
    return later


def merge_erasures(both: Comparison) -> None:
    """Merge the records of erasures, with the digests by which a channel that catches up knows an erased message."""
    for table in (erasures, erased_deliveries):
        if inspect(both.replaced).has_table(table.name):
            add = upsert(both.restored, table).on_conflict_do_nothing()
            for rows in both.replaced.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
                both.restored.execute(add, [row._asdict() for row in rows])


def targets(records: Records, action: str, place: int = -1) -> Iterator[tuple[str, Row[Any]]]:
    """The records of one action, each with the part of its path that names what it was done to."""
    return ((record.target.split("/")[place], record) for record in records if record.action == action)
