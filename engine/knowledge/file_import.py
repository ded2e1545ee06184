"""From a file's bytes to a live document."""

import asyncio
from collections.abc import Awaitable, Callable, Container
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from sqlalchemy import Connection

from engine.documents import jobs
from engine.documents.workers import Workers
from engine.errors import Invalid
from engine.knowledge import contents, leases, versions
from engine.knowledge.bases import Base
from engine.knowledge.bulk import Bulk
from engine.knowledge.scans import Scans

_READING = 0.4
"""The share of an import's progress that lies before its first write."""
_SCANNING = 0.9
"""The share that a vision model takes before that, if there are scans."""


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
    style_sheets: dict[str, str] = field(default_factory=dict)
    admits: Callable[[int, str], Awaitable[bool]] | None = None
    """Gets the id of the version that holds the file's text, and its digest. Only if it agrees does that go live."""

    @classmethod
    def uploaded(cls, name: str, content: bytes, link: str | None) -> "File":
        path = PurePosixPath(name)
        if not (kind := jobs.FORMATS.get(path.suffix.lower())):
            raise Invalid("unsupported_format", f"The file's name must end in one of {', '.join(jobs.FORMATS)}.")
        if not content:
            raise Invalid("document_unreadable", "The file is empty.")
        return cls(name, kind, content, path.stem, link)


class Imported(NamedTuple):
    digest: str
    has_text: bool
    links: list[str]


async def check(workers: Workers, file: File, *, with_vision: bool) -> None:
    """Raise what an import would raise because of the file. A scan passes `with_vision`, and no model is asked."""

    async def count_answers(job: jobs.Job) -> int:
        async with aclosing(workers.run(job)) as answers:
            return len([None async for _ in answers])

    if not (with_vision and file.format == "pdf" and await count_answers(jobs.FindScans(file.content))):
        await count_answers(jobs.Read(file.format, file.content, file.title, 0, only_check=True))


async def take_in(
    bulk: Bulk, workers: Workers, scans: Scans, base: Base, file: File, fence: Callable[[Connection], None]
) -> Imported:
    """Unless this returns, the earlier version stays. `fence` may refuse the swap, by raising."""
    store = bulk.store
    old = await store.read(contents.find, base, file.source, file.name)
    known = old.digest if old and old.link == file.link and not old.outdated else None
    as_scan = await scans.digest(base, file.content) if file.format == "pdf" and base.settings.vision_profile else None
    if as_scan and (as_scan == known or as_scan in file.repeats):
        return Imported(as_scan, True, [])
    url = file.link if file.source else None
    job = jobs.Read(file.format, file.content, file.title, base.id, url, file.charset, known, None, file.style_sheets)
    version = await store.write(versions.begin, base, file.source, file.name, file.link, len(file.content))

    def swap(conn: Connection) -> None:
        fence(conn)
        versions.swap(conn, base, version, found)

    async def scanning(done: float) -> None:
        await store.write(versions.add, version, done * _SCANNING)

    try:
        with leases.renewing(store, lambda conn: versions.hold(conn, version)):
            job.transcripts = await scans.read(base, file.content, scanning) if as_scan else None
            found = await _write_passages(bulk, workers, job, version)
        if as_scan and job.transcripts:
            found.digest = as_scan
        is_new = found.passages and found.digest != known and found.digest not in file.repeats
        if file.admits and found.passages:
            is_new = await file.admits(old.id if old and found.digest == known else version, found.digest) and is_new
        await (store.write(swap) if is_new else store.write(versions.abandon, version))
    except BaseException:
        abandoned = store.submit(lambda conn: versions.abandon(conn, version))
        await asyncio.gather(abandoned, return_exceptions=True)
        raise
    return Imported(found.digest, bool(found.passages), found.links)


async def _write_passages(bulk: Bulk, workers: Workers, job: jobs.Read, version: int) -> jobs.Found:
    written, begun = 0, _SCANNING if job.transcripts else 0
    async with aclosing(workers.run(job)) as answers:
        async for answer in answers:
            match answer:
                case jobs.Progress(done):
                    await bulk.store.write(versions.add, version, begun + (1 - begun) * done * _READING)
                case jobs.Found():
                    found = answer
                case jobs.Passages(batch):
                    progress = _READING + (1 - _READING) * written / found.passages
                    await bulk.write(versions.add, version, begun + (1 - begun) * progress, written, batch)
                    written += len(batch)
                case jobs.Packs():
                    await bulk.write(versions.add_packs, version, answer)
    return found
