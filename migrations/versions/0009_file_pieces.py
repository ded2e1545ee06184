"""Attachments' content leaves the rows of `files` for a table of its own, without being on the disk twice."""

import sqlite3
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

PIECE_BYTES = 2**20
COMMIT_BYTES = 8 * 2**20
DETAILS = ["session_id", "uploader", "name", "media_type", "size", "problem", "created_at", "transcript"]


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        _move_content_on_sqlite()
    else:
        _move_details_on_postgresql()


def _move_content_on_sqlite() -> None:
    """It commits as it goes, so that later files reuse the room of earlier ones. After a crash it goes on."""
    if not sa.inspect(op.get_bind()).has_table("file_pieces"):
        op.create_table(
            "file_pieces",
            sa.Column("file_id", sa.Text(), nullable=False),
            sa.Column("converted", sa.Boolean(), nullable=False),
            sa.Column("place", sa.Integer(), nullable=False),
            sa.Column("content", sa.LargeBinary(), nullable=False),
            sa.ForeignKeyConstraint(["file_id"], ["files.id"], name=op.f("file_pieces_file_id_fk"), ondelete="CASCADE"),
            sa.PrimaryKeyConstraint("file_id", "converted", "place", name=op.f("file_pieces_pk")),
        )
    conn, uncommitted = op.get_bind(), 0
    raw: Any = conn.connection.driver_connection
    for row_number, file_id, *sizes in conn.exec_driver_sql(
        "SELECT rowid, id, length(content), length(converted) FROM files"
    ).all():
        for column, size in zip(("content", "converted"), sizes, strict=True):
            if size is not None:
                with raw.blobopen("files", column, row_number, readonly=True) as blob:
                    _cut(blob, file_id, column == "converted")
                uncommitted += size
        conn.exec_driver_sql("UPDATE files SET content = NULL, converted = NULL WHERE id = ?", (file_id,))
        if uncommitted >= COMMIT_BYTES:
            conn.exec_driver_sql("COMMIT")
            conn.exec_driver_sql("BEGIN IMMEDIATE")
            uncommitted = 0
    op.drop_column("files", "content")
    op.drop_column("files", "converted")


def _cut(blob: sqlite3.Blob, file_id: str, converted: bool) -> None:
    for place in range(-(-len(blob) // PIECE_BYTES) or 1):
        row = (file_id, converted, place, blob.read(PIECE_BYTES))
        op.get_bind().exec_driver_sql("INSERT INTO file_pieces VALUES (?, ?, ?, ?)", row)


def _move_details_on_postgresql() -> None:
    """The content stays where it is, as each file's only piece. All else moves to a new table `files`."""
    op.rename_table("files", "file_pieces")
    op.drop_index("files_session_id_uploader_ix", "file_pieces")
    op.drop_constraint("files_pk", "file_pieces")
    op.execute("CREATE TABLE files (LIKE file_pieces)")
    op.drop_column("files", "content")
    op.drop_column("files", "converted")
    listed = ", ".join(["id", *DETAILS])
    op.execute(f"INSERT INTO files ({listed}) SELECT {listed} FROM file_pieces")
    for column in DETAILS:
        op.drop_column("file_pieces", column)
    op.create_primary_key("files_pk", "files", ["id"])
    op.create_foreign_key("files_session_id_fk", "files", "sessions", ["session_id"], ["id"], ondelete="CASCADE")
    op.create_index("files_session_id_uploader_ix", "files", ["session_id", "uploader"])

    op.alter_column("file_pieces", "id", new_column_name="file_id")
    op.alter_column("file_pieces", "converted", new_column_name="former_copy")
    op.add_column("file_pieces", sa.Column("converted", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("file_pieces", sa.Column("place", sa.Integer(), nullable=False, server_default="0"))
    op.execute(
        "INSERT INTO file_pieces (file_id, converted, content)"
        " SELECT file_id, true, former_copy FROM file_pieces WHERE former_copy IS NOT NULL"
    )
    op.execute("DELETE FROM file_pieces WHERE content IS NULL")
    op.drop_column("file_pieces", "former_copy")
    op.alter_column("file_pieces", "content", nullable=False)
    for column in ("converted", "place"):
        op.alter_column("file_pieces", column, server_default=None)
    op.create_primary_key("file_pieces_pk", "file_pieces", ["file_id", "converted", "place"])
    op.create_foreign_key("file_pieces_file_id_fk", "file_pieces", "files", ["file_id"], ["id"], ondelete="CASCADE")
