"""Private notes on a session. They are in no event and no history, so neither the contact nor the model sees one."""

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, insert, select

from engine.base.ids import new_id
from engine.sessions import Locked
from engine.store.tables.desk import notes


class Note(Struct):
    id: str
    author: str | None
    """Null for the agent's note at a handoff."""
    text: str
    created_at: float


def add(locked: Locked, author: str | None, text: str) -> Note:
    note = Note(new_id("note"), author, text, locked.now)
    locked.conn.execute(insert(notes).values(session_id=locked.session.id, **asdict(note)))
    return note


def of_session(conn: Connection, session_id: str) -> list[Note]:
    query = select(*(notes.c[name] for name in Note.__struct_fields__)).where(notes.c.session_id == session_id)
    return [Note(*row) for row in conn.execute(query.order_by(notes.c.id))]
