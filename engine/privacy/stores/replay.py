"""The cases that were saved from the session, and what replays made of its turns."""

from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Row, delete

from engine.errors import NotFound
from engine.messages import built_in_channels
from engine.privacy import erasure
from engine.replay import cases
from engine.store.tables.replay import replay_turns


def forget(conn: Connection, session: Row[Any]) -> None:
    if session.channel == built_in_channels.DEBUG:  # The team's own words. Its cases must outlive the retention period.
        return
    cases.erase(conn, session.id)
    its_turns = delete(replay_turns).where(replay_turns.c.source_session == session.id)
    for running_in in conn.scalars(its_turns.returning(replay_turns.c.running_in)).all():
        if running_in:
            with suppress(NotFound):  # Retention may have been there first.
                erasure.delete_session(conn, running_in)
