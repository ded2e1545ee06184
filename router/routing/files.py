"""Sending a message's files. One that does not arrive fails the delivery, and the error names it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from channels.contract import Shows
from engine.base.units import MEGABYTE
from engine.messages import Attachment, Outgoing
from engine.outcomes import Rejected
from engine.store import Spools, Store, file_pieces


class StoredFiles:
    def __init__(self, store: Store, spools: Spools) -> None:
        self._store = store
        self._spools = spools

    @asynccontextmanager
    async def content(self, file: Attachment) -> AsyncIterator[bytes | None]:
        """None if it is no longer stored. Large files take turns, so that few are in memory at once."""
        async with self._spools.in_memory(file.size or 0, "sending"):
            yield await self._store.read(file_pieces.read, file.id or "")


def obstacle(shows: Shows, file: Attachment) -> Rejected | None:
    if not shows.file_bytes:
        return Rejected("This channel cannot send files.")
    if (file.size or 0) > shows.file_bytes:
        return Rejected(f"This channel takes files of up to {shows.file_bytes // MEGABYTE} MB.")
    return None


def named(refusal: Rejected, outgoing: Outgoing, file: Attachment) -> Rejected:
    """A fault of the credentials is shown as the channel's problem and logged, where no file's name belongs."""
    if refusal.by_credentials:
        return refusal
    later = len(outgoing.attachments) - outgoing.attachments.index(file) - 1
    rest = f", nor the {later} after it" if later else ""
    return Rejected(f"The file {file.name!r} was not sent{rest}. {refusal.reason}")
