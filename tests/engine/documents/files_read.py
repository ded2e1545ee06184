"""Reading a file as a worker does, but in this process."""

import struct
from dataclasses import dataclass
from pathlib import PurePosixPath

import msgspec

from engine.documents import jobs, passages


@dataclass
class FileRead:
    title: str
    note: str | None
    tables: list
    passages: list
    packs: list

    def values(self, column):
        """Those of the first table's column, in a file of few rows."""
        packed = msgspec.msgpack.decode(self.packs[1 + column], type=jobs.PackedColumn)
        known = dict(enumerate(value for (value,) in struct.iter_unpack("<d", packed.values)))
        return [known.get(code) for code in packed.codes]

    @property
    def texts(self):
        return [passage.text for passage in self.passages]


def read(name, content):
    path, answers = PurePosixPath(name), []
    content = content.encode() if isinstance(content, str) else content
    passages.read(jobs.Read(jobs.FORMATS[path.suffix], content, path.stem, 1), answers.append)
    [found] = [each for each in answers if isinstance(each, jobs.Found)]
    batches = [each.passages for each in answers if isinstance(each, jobs.Passages)]
    packs = [pack for each in answers if isinstance(each, jobs.Packs) for pack in each.packs]
    return FileRead(found.title, found.note, found.tables, [passage for batch in batches for passage in batch], packs)
