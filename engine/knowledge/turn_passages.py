"""The passages of one turn, as the turn loop asks for them."""

from collections.abc import Callable

from engine.base.text import opening
from engine.knowledge import citations, tools
from engine.knowledge.citations import Citations
from engine.knowledge.first_search import FirstSearch
from engine.messages import Entry, Reference, reply_text
from engine.sessions import Details, Work


class TurnPassages:
    def __init__(self, work: Work, cited: Citations, first_search: FirstSearch | None) -> None:
        self._work = work
        self._citations = cited
        self._first_search = first_search
        self._quoted: dict[Reference, str] = {}
        self.excerpt = ""

    async def look_up(self, limit: Callable[[], int]) -> tuple[Reference, ...]:
        found = await self._first_search.look_up(limit) if self._first_search else ()
        if found:
            self.excerpt = f"{opening(self._citations.passages[found[0]].text, 300)} [{found[0].number}]"
        return found

    def quote(self, reference: Reference) -> str | None:
        if reference not in self._quoted and (hit := self._citations.passages.get(reference)):
            self._quoted[reference] = tools.passage(reference.number, hit)
        return self._quoted.get(reference)

    def details(self, step: Entry) -> Details | None:
        """Where the model calls a tool, it is not known to lack an answer."""
        work = self._work
        if step.calls:
            return None
        if cited := self._citations.used(reply_text([*work.history, step], work.reply_id)):
            return Details(citations.as_data(cited))
        question = self._first_search and self._first_search.unanswered
        if question and not any(entry.calls for entry in work.history if entry.seq > work.first_seq):
            return Details(unanswered=question)
        return None
