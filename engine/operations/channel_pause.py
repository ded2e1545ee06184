"""The pause in which a restored installation starts, so that it reaches nobody before its owner has had a look."""

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, func, insert, select, update

from engine.sessions import leases
from engine.tables import NOW
from engine.tables.config import installation
from engine.tables.sessions import IS_UNSENT, outbox

_ROW = installation.c.name == "channel_pause"


class ChannelPause(Struct):
    restored_at: float
    report: list[str]
    """What the restore has repeated, what it could not, and what waits."""


def begin(conn: Connection, report: list[str]) -> ChannelPause:
    turns, unsent = leases.hold_back(conn), conn.scalar(select(func.count()).select_from(outbox).where(IS_UNSENT))
    if turns or unsent:
        report = [*report, f"These go on when you resume: undelivered messages: {unsent}, unfinished turns: {turns}."]
    pause = ChannelPause(conn.execute(select(NOW)).scalar_one(), report)
    conn.execute(delete(installation).where(_ROW))
    conn.execute(insert(installation).values(name="channel_pause", value=msgspec.json.encode(pause)))
    return pause


def find(conn: Connection) -> ChannelPause | None:
    stored = conn.scalar(select(installation.c.value).where(_ROW))
    return msgspec.json.decode(stored, type=ChannelPause) if stored else None


def end(conn: Connection, drop_undelivered: bool) -> bool:
    """Tells whether there was a pause. Only what the backup held undelivered is dropped."""
    if not (pause := find(conn)):
        return False
    conn.execute(delete(installation).where(_ROW))
    leases.release_held_back(conn)
    if drop_undelivered:
        old = update(outbox).where(IS_UNSENT, outbox.c.created_at <= pause.restored_at)
        conn.execute(old.values(status="cancelled", outgoing=None))
    return True
