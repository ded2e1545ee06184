"""Private notes on a session. They are in no event and no history, so neither the contact nor the model sees one."""

from msgspec import Struct
from msgspec.structs import asdict, replace
from sqlalchemy import Connection, insert, select

from engine.base.ids import digest, new_id
from engine.sessions import Locked
from engine.store.tables.desk import notes


class Note(Struct):
    id: str
    author: str | None
    """Null for the agent's note at a handoff."""
    text: str
    created_at: float


def add(locked: Locked, author: str | None, text: str, key: str | None = None) -> Note:
    """The same text with the same key is stored once."""
    note = Note(new_id("note"), author, text, locked.now)
    if key:
        note.id = "note_" + digest("\n".join([locked.session.id, author or "", key, text]))[:28]
        if written_at := locked.conn.scalar(select(notes.c.created_at).where(notes.c.id == note.id)):
            return replace(note, created_at=written_at)
    locked.conn.execute(insert(notes).values(session_id=locked.session.id, **asdict(note)))
    return note


def of_session(conn: Connection, session_id: str) -> list[Note]:
    query = select(*(notes.c[name] for name in Note.__struct_fields__)).where(notes.c.session_id == session_id)
    return [Note(*row) for row in conn.execute(query.order_by(notes.c.created_at, notes.c.id))]
