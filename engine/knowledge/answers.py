"""Questions with their answers, as the team types them. Each is a document whose name follows from its question."""

from collections.abc import Callable

from msgspec import Struct
from sqlalchemy import Connection, select, update

from engine.base.ids import digest
from engine.errors import Conflict, NotFound
from engine.knowledge import bases, contents, versions
from engine.knowledge.file_import import File
from engine.store.tables.knowledge import documents


class SavedAnswer(Struct):
    question: str
    answer: str
    link: str | None
    updated_at: float


class Saving(Struct, frozen=True):
    """One save of an answer."""

    base: str
    question: str
    answer: str
    link: str | None
    precondition: Callable[[str, str, float], None]
    edits: str | None = None
    """The document that it takes the place of."""

    @property
    def file(self) -> File:
        question = " ".join(self.question.split())
        return File(_name(question), "text", f"{question}\n\n{self.answer}".encode(), question, self.link)

    def check(self, conn: Connection) -> None:
        """Refuses to overwrite what the editor has not seen."""
        base, name = bases.find(conn, self.base), self.file.name
        same = contents.find(conn, base, "", name) if base else None
        taken = f"The knowledge base {self.base!r} has an answer to this question already. Edit that one."
        if self.edits:
            edited = get(conn, self.base, self.edits)
            self.precondition("answer", edited.question, edited.updated_at)
            if same and name != self.edits:
                raise Conflict("already_answered", taken)
        elif same:
            try:
                self.precondition("answer", same.title, same.updated_at)
            except Conflict:
                raise Conflict("already_answered", taken) from None

    def commit(self, conn: Connection) -> None:
        """Runs in the transaction that makes the imported document live."""
        base, name = bases.get(conn, self.base), self.file.name
        bases.lock(conn, base)
        self.check(conn)
        imported = versions.named(base, "", name), documents.c.state == "importing"
        conn.execute(update(documents).where(*imported).values(answer=self.answer))
        if self.edits and self.edits != name:
            versions.drop(conn, base, versions.named(base, "", self.edits))


def get(conn: Connection, base_name: str, name: str) -> SavedAnswer:
    base = bases.get(conn, base_name)
    document = contents.get(conn, base, "", name)
    if name != _name(document.title):
        raise NotFound("not_found", f"The document {name!r} is a file, and no question with its answer.")
    answer = conn.scalar(select(documents.c.answer).filter_by(id=document.id))
    if answer is None:  # Release 0.1.0 kept only the passages.
        passages = contents.read(conn, base, "", name, 0, document.passages)
        answer = "\n\n".join(passage.text for passage in passages).partition("\n\n")[2]
    return SavedAnswer(document.title, answer, document.link, document.updated_at)


def _name(question: str) -> str:
    return f"answer-{digest(question.casefold())[:12]}.txt"
