"""Reading a file as a worker does, but in this process."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from engine.documents import jobs, passages


@dataclass
class FileRead:
    title: str
    note: str | None
    tables: list
    passages: list

    @property
    def texts(self):
        return [passage.text for passage in self.passages]


def read(name, content):
    path, answers = PurePosixPath(name), []
    content = content.encode() if isinstance(content, str) else content
    passages.read(jobs.Read(jobs.FORMATS[path.suffix], content, path.stem, 1), answers.append)
    [found] = [each for each in answers if isinstance(each, jobs.Found)]
    batches = [each.passages for each in answers if isinstance(each, jobs.Passages)]
    return FileRead(found.title, found.note, found.tables, [passage for batch in batches for passage in batch])
