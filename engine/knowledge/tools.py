"""The two tools of a turn: search the agent's bases, and read on in what was found."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from engine.base.text import tokens
from engine.errors import NotFound
from engine.knowledge import contents
from engine.knowledge.bases import Base
from engine.knowledge.citations import Citations
from engine.knowledge.contents import Hit
from engine.knowledge.library import Library
from engine.messages import Entry
from engine.sessions import Work
from engine.store import Store
from engine.tools import Result, Tool
from engine.turns import briefing

SEARCH = "search_knowledge"
READ = "read_document"
FILTER = "filter_table"
READ_AT_ONCE = 4
LONGEST_QUERY = 1000

NOTHING = "Nothing was found. Try other words, the language of the documents, or another tool."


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

    async def find(self, query: str, *, strict: bool = False) -> list[Hit]:
        limit = self._work.snapshot.draft.knowledge_results
        hits, _ = await self._library.search(self._bases, query, limit, self._work.progress, strict=strict)
        return hits

    async def _search(self, arguments: dict[str, Any]) -> Result:
        query = arguments["query"][:LONGEST_QUERY]
        hits = await self.find(query)
        return self.result(hits, query) if hits else Result(NOTHING, unanswered=query)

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
        return self.result(hits) if hits else Result("The document ends before that.")

    def result(self, hits: Sequence[Hit], query: str = "", text: str = "") -> Result:
        """A result that gives as many of these passages as fit, after `text`."""
        given = self.citations.refer_to(self.that_fit(hits), query)
        return Result(text or f"Passages found: {len(given)}.", passages=given)

    def that_fit(self, hits: Sequence[Hit]) -> Sequence[Hit]:
        return fitting(hits, self._work.snapshot.input_tokens // 4) or hits[:1]


def fitting(hits: Sequence[Hit], space: int) -> Sequence[Hit]:
    """The first hits, as far as they fit into `space` tokens."""
    sizes = accumulate(tokens(passage(0, hit) + briefing.BETWEEN_PASSAGES) for hit in hits)
    return hits[: sum(total <= space for total in sizes)]


def without_copied_passages(history: Sequence[Entry]) -> list[Entry]:
    """Release 0.1.0 copied passages into its results. Their documents may have gone since."""
    ours = {call.id for entry in history for call in entry.calls if call.name in (SEARCH, READ)}
    copied = {entry.seq for entry in history if entry.call_id in ours and entry.text.startswith('According to "')}
    return [replace(entry, text=briefing.GONE) if entry.seq in copied else entry for entry in history]


def passage(number: int, hit: Hit) -> str:
    """A passage as the model reads it. A small model may copy it, so it begins as an answer would."""
    place = " > ".join(filter(None, (hit.title, "" if hit.text.startswith(hit.heading) else hit.heading)))
    about = f"{hit.link or hit.document}, passage {hit.position + 1} of {hit.passages}"
    return f'According to "{place}" [{number}]:\n"{hit.text}"\n({about})'


def _taking(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}
