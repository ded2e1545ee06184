"""A file's content, and the copy of it that the model gets. Each is written once, in pieces, and never updated.

Content counts as stored once its first piece is, so a download writes that one last.
Content is passed as a parameter, never to `values`: SQLAlchemy's cache would keep the first such file for good.
"""

from collections.abc import AsyncIterator
from io import BytesIO

from sqlalchemy import Connection, delete, func, insert, literal, select

from engine.store.interface import Store, upsert
from engine.store.tables.files import file_pieces, files

PIECE_BYTES = 2**20


def add(conn: Connection, file_id: str, place: int, piece: bytes, *, converted: bool = False) -> None:
    row = {"file_id": file_id, "converted": converted, "place": place, "content": piece}
    conn.execute(upsert(conn, file_pieces).on_conflict_do_nothing(), row)


def write(conn: Connection, file_id: str, content: bytes, *, converted: bool = False) -> None:
    """Does nothing if the file has been deleted, or if another transaction has stored this content first."""
    if hold(conn, file_id) and size(conn, file_id, converted=converted) is None:
        # Empty content has one empty piece, which tells it from content that is not stored.
        for place, start in enumerate(range(0, len(content) or 1, PIECE_BYTES)):
            add(conn, file_id, place, content[start : start + PIECE_BYTES], converted=converted)


def hold(conn: Connection, file_id: str) -> bool:
    """Keep other transactions from changing or deleting the file. Tells whether it exists."""
    return conn.scalar(select(files.c.id).filter_by(id=file_id).with_for_update()) is not None


def size(conn: Connection, file_id: str, *, converted: bool = False) -> int | None:
    query = select(func.min(file_pieces.c.place), func.sum(func.length(file_pieces.c.content))).select_from(file_pieces)
    first, total = conn.execute(query.filter_by(file_id=file_id, converted=converted)).one()
    return int(total) if first == 0 else None


def read(conn: Connection, file_id: str, *, converted: bool = False) -> bytes | None:
    query = select(*file_pieces.c["place", "content"]).filter_by(file_id=file_id, converted=converted).order_by("place")
    whole, has_first = BytesIO(), False  # Joining a list of the pieces would hold the content twice.
    for place, piece in conn.execute(query):
        has_first |= place == 0
        whole.write(piece)
    return whole.getvalue() if has_first else None


async def one_by_one(store: Store, file_id: str) -> AsyncIterator[bytes]:
    """The original's pieces. They end early if the file is deleted meanwhile."""
    place = 0
    while piece := await store.read(_piece, file_id, place):
        yield piece
        place += 1


def _piece(conn: Connection, file_id: str, place: int) -> bytes | None:
    query = select(file_pieces.c.content).filter_by(file_id=file_id, converted=False, place=place)
    found: bytes | None = conn.scalar(query)
    return found


def clear(conn: Connection, file_id: str) -> None:
    conn.execute(delete(file_pieces).filter_by(file_id=file_id))


def duplicate(conn: Connection, file_id: str, new_id: str) -> None:
    """Give another file the same content and the same copy."""
    pieces = select(literal(new_id), *file_pieces.c["converted", "place", "content"])
    conn.execute(insert(file_pieces).from_select(list(file_pieces.c), pieces.where(file_pieces.c.file_id == file_id)))


def drop_last(conn: Connection, file_id: str) -> bool:
    """Delete the file's last piece. Tells whether it had one."""
    last = conn.scalar(select(func.max(file_pieces.c.place)).where(file_pieces.c.file_id == file_id))
    return last is not None and conn.execute(delete(file_pieces).filter_by(file_id=file_id, place=last)).rowcount > 0
