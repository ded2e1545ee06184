"""What keeps each channel from working, by the source that found it and a hash of the settings that had it."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, select

from engine.store.interface import upsert
from engine.store.tables.channels import channel_problems as problems


def exchange(conn: Connection, channel: str, settings: str, changes: Mapping[str, str | None]) -> dict[str, str]:
    """Store the changes, of which None ends a source's problem. Gives all that stand afterwards."""
    place = {"channel": channel, "settings": settings}
    for source, problem in sorted(changes.items()):
        if problem:
            new = upsert(conn, problems).values(**place, source=source, problem=problem)
            conn.execute(new.on_conflict_do_update(index_elements=problems.primary_key, set_={"problem": problem}))
        else:
            conn.execute(delete(problems).filter_by(**place, source=source))
    return dict(conn.execute(select(problems.c.source, problems.c.problem).filter_by(**place)).all())


def troubled(conn: Connection) -> set[str]:
    """The names of the channels that have a problem."""
    return set(conn.scalars(select(problems.c.channel)))


def forget(conn: Connection, channel: str, except_under: str = "") -> None:
    conn.execute(delete(problems).where(problems.c.channel == channel, problems.c.settings != except_under))
