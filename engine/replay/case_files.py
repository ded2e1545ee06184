"""The attachments of a replayed turn. They are copied from its session, or from that session's archive."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

from msgspec.structs import replace
from sqlalchemy import Connection, insert, literal, select

from engine.base.ids import new_id
from engine.errors import Conflict, NotFound
from engine.messages import Attachment
from engine.store import Store, file_pieces
from engine.store.tables import NOW
from engine.store.tables.archives import archives
from engine.store.tables.files import files
from engine.store.tables.replay_shapes import Scene
from engine.turns import EARLIER_IN_VIEW

T = TypeVar("T")


class ReadArchive(Protocol):
    async def __call__(
        self, session_id: str, work: Callable[[Connection], T], wants_file: Callable[[str], bool]
    ) -> T: ...


class ArchivedFile(NamedTuple):
    row: dict[str, Any]
    contents: dict[bool, bytes]
    """By whether it is the model's copy."""


Archived = dict[str | None, ArchivedFile]
"""By a file's id."""


async def from_archive(store: Store, read: ReadArchive, source: str | None, scene: Scene) -> Archived | None:
    """None if no archive is needed. A damaged one has no files, so the model is told that they are not stored."""
    every, in_view = _attachments(scene)
    if not source or not every or not await store.read(_is_archived, source):
        return None
    shown = {each.id for each in in_view}
    try:
        return await read(source, partial(_read, ids=[each.id for each in every]), shown.__contains__)
    except Conflict:
        return {}
    except NotFound:  # It has just been restored or erased.
        return None


def copy(
    conn: Connection, source: str | None, scene: Scene, archived: Archived | None, session_id: str
) -> dict[Attachment, Attachment]:
    """Each attachment gets a row, so that none is fetched from a platform. Only those in view need their content."""
    every, in_view = _attachments(scene)
    if source and every and archived is None and _is_archived(conn, source):
        raise Conflict("changed", "The turn's session has been archived meanwhile.")
    copies = {}
    for each in every:
        copies[each] = replace(each, id=(file_id := new_id("file")), source=None)
        own = {"id": file_id, "session_id": session_id}
        if archived and (file := archived.get(each.id)):
            conn.execute(insert(files), file.row | own)
            for converted, content in file.contents.items():
                file_pieces.write(conn, file_id, content, converted=converted)
            continue
        stored = select(*(literal(own[column.name]) if column.name in own else column for column in files.c))
        stored = stored.where(files.c.id == each.id, files.c.session_id == source)
        if not conn.scalar(insert(files).from_select(list(files.c), stored).returning(files.c.id)):
            row = {**own, "name": each.name, "media_type": each.media_type}
            conn.execute(insert(files).values(**row, size=0, problem="it is not stored", created_at=NOW))
        elif each in in_view:
            assert each.id
            file_pieces.duplicate(conn, each.id, file_id)
    return copies


def _attachments(scene: Scene) -> tuple[list[Attachment], set[Attachment]]:
    """All of them, and those that the model has in view."""
    earlier, asked = ([each for entry in part for each in entry.attachments] for part in (scene.earlier, scene.input))
    return list(dict.fromkeys([*earlier, *asked])), {*earlier[-EARLIER_IN_VIEW:], *asked}


def _is_archived(conn: Connection, session_id: str) -> bool:
    return conn.scalar(select(archives.c.id).filter_by(id=session_id)) is not None


def _read(conn: Connection, ids: Collection[str | None]) -> Archived:
    found: Archived = {}
    for row in conn.execute(select(files).where(files.c.id.in_(ids))).all():
        both = {converted: file_pieces.read(conn, row.id, converted=converted) for converted in (False, True)}
        found[row.id] = ArchivedFile(row._asdict(), {key: each for key, each in both.items() if each is not None})
    return found
