"""A backup of the first release may predate erasures of which there is no record. They show as what is missing."""

import math
from collections import defaultdict

import msgspec
from sqlalchemy import Table, func, select

from engine.budgets import DAY
from engine.operations.carry_over import history
from engine.operations.carry_over.comparison import Comparison
from engine.privacy import erasure_log, periods
from engine.tables import NOW
from engine.tables.accounts import audit_log
from engine.tables.archives import archived_senders, archives
from engine.tables.config import snapshots
from engine.tables.contacts import contacts, identities
from engine.tables.erasures import erasures
from engine.tables.sessions import messages, sessions


def infer(both: Comparison) -> None:
    """Only what the replaced data must once have had counts, and nothing that retention may have taken."""
    if not _descends(both):
        both.findings.warnings.append(
            "The replaced data does not continue this backup of 0.1.0, so only its recorded erasures were repeated."
        )
        return
    conn, until, since = both.restored, _complete_until(both), _safe_from_retention(both)
    for table in (sessions, archives):
        rows = conn.execute(
            select(*table.c["id", "agent", "updated_at", "is_group"]).where(table.c.created_at <= until)
        )
        for row in rows.all():
            if row.id in both.kept_sessions:
                if row.is_group:
                    _find_erased_senders(both, table, row.id, until)
            elif row.updated_at > since.get(row.agent, math.inf) and not row.id.startswith("alerts_"):
                erasure_log.note(conn, "session", [row.id])
    _find_erased_contacts(both, since, until)


def _descends(both: Comparison) -> bool:
    last = both.restored.scalar(select(func.max(audit_log.c.created_at)))
    return bool(both.replaced.scalar(select(func.count()).where(audit_log.c.created_at == last)))


def _complete_until(both: Comparison) -> float:
    """An earlier restore has dropped what came after its backup."""
    earliest = select(func.min(erasures.c.created_at)).where(erasures.c.kind == "restore")
    return (both.replaced.scalar(earliest) if history.has_erasures(both.replaced) else None) or math.inf


def _safe_from_retention(both: Comparison) -> dict[str | None, float]:
    """By agent, unless it has been deleted: no version of it has expired what was used after this time."""
    now, ours = both.restored.execute(select(NOW)).scalar_one(), set(both.restored.scalars(select(snapshots.c.id)))
    since: dict[str | None, float] = defaultdict(float)
    same: set[str | None] = {None}  # Chats have no agent, and never expire.
    versions = select(*snapshots.c["id", "agent", "body"]).where(snapshots.c.version.is_not(None))
    for snapshot_id, agent, body in both.replaced.execute(versions):
        if days := msgspec.json.decode(body)["draft"].get(periods.SETTING):
            since[agent] = max(since[agent], now - days * DAY)
        if snapshot_id in ours:
            same.add(agent)
    return {agent: since[agent] for agent in same}


def _find_erased_senders(both: Comparison, table: Table, group: str, until: float) -> None:
    wrote = select(messages.c.sender).filter_by(session_id=group).where(messages.c.sender.is_not(None))
    archived = select(archived_senders.c.sender).filter_by(archive_id=group)
    ours = wrote.where(messages.c.created_at <= until) if table is sessions else archived
    theirs = wrote.where(messages.c.created_at <= both.backed_up_at).union(archived)
    gone = set(both.restored.scalars(ours)) - set(both.replaced.scalars(theirs))
    both.findings.groups |= {(group, sender) for sender in gone}


def _find_erased_contacts(both: Comparison, since: dict[str | None, float], until: float) -> None:
    """The audit log names most of them, but not one that was first linked to another."""
    names = identities.c["agent", "channel", "user_id", "verified"]
    known = {tuple(row) for row in both.replaced.execute(select(*names))}
    missing = both.only_restored(contacts.c.id, contacts.c.session_id.is_(None), contacts.c.created_at <= until)
    for contact in missing:
        theirs = both.restored.execute(select(*names).filter_by(contact_id=contact)).all()
        if theirs and all(since.get(each.agent) == 0 and tuple(each) not in known for each in theirs):
            erasure_log.note(both.restored, "contact", [contact])
