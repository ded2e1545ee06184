"""The two tools of a turn: search the agent's bases, and read on in what was found."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from engine.errors import NotFound
from engine.knowledge import contents
from engine.knowledge.bases import Base
from engine.knowledge.citations import Citations, Record
from engine.knowledge.contents import Hit
from engine.knowledge.library import Library
from engine.sessions import Work
from engine.store import Store
from engine.tools import Result, Tool

SEARCH = "search_knowledge"
READ = "read_document"
READ_AT_ONCE = 4
LONGEST_QUERY = 1000

BETWEEN_PASSAGES = "\n\n---\n\n"
NOTHING = "Nothing was found. Try other words, or the language of the documents. If that fails too, say so."


class KnowledgeTools:
    def __init__(self, store: Store, library: Library, work: Work, bases: Sequence[Base], citations: Citations) -> None:
        self._store = store
        self._library = library
        self._work = work
        self._bases = bases
        self.citations = citations

    def all(self) -> list[Tool]:
        query = {"type": "string", "minLength": 1, "description": "A question or keywords that stand on their own."}
        source = {"type": "integer", "description": "The number in square brackets."}
        start = {"type": "integer", "minimum": 1, "maximum": 10**6, "description": "The passage to begin with."}
        tool = partial(Tool, safe=True, pure=True, source="knowledge")
        place = _taking(source=source, passage=start)
        return [
            tool(SEARCH, "Search the organisation's documents.", _taking(query=query), self._search),
            tool(READ, "Read on in a document that a search has found.", place, self._read),
        ]

    async def find(self, query: str) -> list[Hit]:
        draft = self._work.snapshot.draft
        hits, _ = await self._library.search(self._bases, query, draft.knowledge_results, self._work.progress)
        return hits

    async def _search(self, arguments: dict[str, Any]) -> Result:
        query = arguments["query"][:LONGEST_QUERY]
        hits = await self.find(query)
        record = self.citations.record(query, hits)
        return _result(record, hits) if hits else Result(NOTHING, data=record.as_data(), unanswered=query)

    async def _read(self, arguments: dict[str, Any]) -> Result:
        shown = self.citations.by_number.get(arguments["source"])
        base = next((base for base in self._bases if shown and base.name == shown.base), None)
        if not (shown and base):
            return Result("No search has found a source with this number.", error=True)
        place = (base, shown.source, shown.document, int(arguments["passage"]) - 1, READ_AT_ONCE)
        try:
            hits = await self._store.read(contents.read, *place)
        except NotFound:
            return Result("That document has been removed.", error=True)
        return _result(self.citations.record(None, hits), hits) if hits else Result("The document ends before that.")


def passage(number: int, hit: Hit) -> str:
    """A passage as the model reads it. A small model may copy it, so it begins as an answer would."""
    place = " > ".join(filter(None, (hit.title, "" if hit.text.startswith(hit.heading) else hit.heading)))
    about = f"{hit.link or hit.document}, passage {hit.position + 1} of {hit.passages}"
    return f'According to "{place}" [{number}]:\n"{hit.text}"\n({about})'


def _taking(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _result(record: Record, hits: Sequence[Hit]) -> Result:
    passages = (passage(shown.number, hit) for shown, hit in zip(record.found, hits, strict=True))
    return Result(BETWEEN_PASSAGES.join(passages), data=record.as_data())
