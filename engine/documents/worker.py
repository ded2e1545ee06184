"""The child process. It reads jobs from standard input, and ends when that closes.

A parser that hangs, crashes or eats memory on a file takes only this process with it.
"""

import logging
import os
import resource
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from engine.documents import jobs
from engine.errors import Problem


def main(niceness: int, memory_bytes: int) -> None:
    os.nice(niceness)
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    logging.disable()
    warnings.simplefilter("ignore")
    source, sink = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.

    def send(answer: jobs.Answer) -> None:
        data = msgspec.msgpack.encode(answer)
        sink.write(len(data).to_bytes(4) + data)
        sink.flush()

    while size := int.from_bytes(source.read(4)):
        try:
            _run(_job(source, size), send)
            send(jobs.Done())
        except BrokenPipeError:
            os._exit(0)
        except Problem as error:
            send(jobs.Refused(error.code, error.message))
        except MemoryError:
            send(jobs.Refused("document_too_large", f"Reading it takes over {memory_bytes >> 20:,} MB of memory."))
        except Exception as error:
            cause = ascii(str(error)[:200])[1:-1] or type(error).__name__
            send(jobs.Refused("document_unreadable", f"The file is broken, or not what its ending says: {cause}"))


def _job(source: BinaryIO, size: int) -> jobs.Job:
    job, content = msgspec.msgpack.decode(source.read(size), type=jobs.Job), BytesIO()
    while size := int.from_bytes(source.read(4)):
        content.write(source.read(size))
    found: jobs.Job = replace(job, content=content.getvalue()) if content.tell() else job
    return found


def _run(job: jobs.Job, send: Callable[[jobs.Answer], None]) -> None:
    match job:
        case jobs.Read():
            from engine.documents.passages import read

            read(job, send)
        case jobs.FindScans():
            from engine.documents.formats.pdf import scans

            for scan in scans(job.content):
                send(scan)
        case jobs.FindStyleSheets():
            from engine.documents.formats.html import style_sheets

            send(style_sheets(job))
        case jobs.ReadSitemap():
            from engine.documents.sitemaps import read_sitemap

            send(read_sitemap(job.content))
        case jobs.Index():
            from engine.documents.indexing import index

            send(index(job))
        case jobs.Embed():
            from engine.documents.local_model import embed

            send(embed(job))
        case jobs.Scale():
            from engine.documents.pictures import scale

            send(scale(job.content))
        case jobs.Decode():
            from engine.documents.excerpts import excerpt

            send(excerpt(job.content))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
