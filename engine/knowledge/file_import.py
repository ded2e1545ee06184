"""From a file's bytes to a live document."""

import asyncio
from collections.abc import Callable, Container
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import PurePosixPath

from sqlalchemy import Connection

from engine.documents import jobs
from engine.documents.workers import Workers
from engine.errors import Invalid
from engine.knowledge import contents, leases, versions
from engine.knowledge.bases import Base
from engine.knowledge.bulk import Bulk

_READING = 0.4
"""The share of an import's progress that lies before its first write."""


@dataclass(frozen=True)
class File:
    name: str
    format: str
    content: bytes
    title: str
    link: str | None = None
    source: str = ""
    charset: str | None = None
    repeats: Container[str] = ()
    """The digests of other documents. A file that has one of them replaces nothing."""

    @classmethod
    def uploaded(cls, name: str, content: bytes, link: str | None) -> "File":
        path = PurePosixPath(name)
        if not (kind := jobs.FORMATS.get(path.suffix.lower())):
            raise Invalid("unsupported_format", f"The file's name must end in one of {', '.join(jobs.FORMATS)}.")
        if not content:
            raise Invalid("document_unreadable", "The file is empty.")
        return cls(name, kind, content, path.stem, link)


async def take_in(
    bulk: Bulk, workers: Workers, base: Base, file: File, fence: Callable[[Connection], None] = lambda _: None
) -> jobs.Found:
    """Unless this returns, the earlier version stays. `fence` may refuse the swap, by raising."""
    store = bulk.store
    old = await store.read(contents.find, base, file.source, file.name)
    known = old.digest if old and old.link == file.link and not old.outdated else None
    url = file.link if file.source else None
    job = jobs.Read(file.format, file.content, file.title, base.id, url, file.charset, known)
    version = await store.write(versions.begin, base, file.source, file.name, file.link, len(file.content))

    def swap(conn: Connection) -> None:
        fence(conn)
        versions.swap(conn, base, version, found)

    try:
        with leases.renewing(store, lambda conn: versions.hold(conn, version)):
            found = await _write_passages(bulk, workers, job, version)
        is_new = found.passages and found.digest != known and found.digest not in file.repeats
        await (store.write(swap) if is_new else store.write(versions.abandon, version))
    except BaseException:
        abandoned = store.submit(lambda conn: versions.abandon(conn, version))
        await asyncio.gather(abandoned, return_exceptions=True)
        raise
    return found


async def _write_passages(bulk: Bulk, workers: Workers, job: jobs.Read, version: int) -> jobs.Found:
    written = 0
    async with aclosing(workers.run(job)) as answers:
        async for answer in answers:
            match answer:
                case jobs.Progress(done):
                    await bulk.store.write(versions.add, version, done * _READING)
                case jobs.Found():
                    found = answer
                case jobs.Passages(batch):
                    progress = _READING + (1 - _READING) * written / found.passages
                    await bulk.write(versions.add, version, progress, written, batch)
                    written += len(batch)
                case jobs.Packs():
                    await bulk.write(versions.add_packs, version, answer)
    return found
