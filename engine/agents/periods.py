"""Retention periods, in days or None for ever. Only a publish to everyone may shorten one, since that deletes."""

from sqlalchemy import Connection, select

from engine.agents import snapshots
from engine.agents.snapshots import Body
from engine.store.tables.config import agents

SETTING = "retention_days"


def of(body: Body) -> int | None:
    days: int | None = body.draft.get(SETTING)
    return days


def in_force(conn: Connection, agent: str) -> int | None:
    live = conn.scalar(select(agents.c.live_snapshot_id).where(agents.c.name == agent))
    return of(snapshots.load(conn, live).body) if live else None


def is_shorter(days: int | None, than: int | None) -> bool:
    return days is not None and (than is None or days < than)


def at_least(body: Body, days: int | None) -> Body:
    return body.model_copy(update={"draft": {**body.draft, SETTING: days}}) if is_shorter(of(body), days) else body


def notice(days: int | None, asked: int | None, version: int | None) -> str | None:
    """Says which period stays in force, for someone who may expect the one that a version or the draft `asked` for."""
    if asked == days:
        return None
    source = f"version {version}" if version else "the draft"
    return (
        f"Retention stays as it is: sessions are kept {in_words(days)}, and not {in_words(asked)} as in {source}. "
        + ("Only a publish to everyone shortens it." if is_shorter(asked, days) else "A longer one must go live first.")
    )


def in_words(days: int | None) -> str:
    return "for ever" if days is None else f"for {days:,} idle day{'' if days == 1 else 's'}"
