"""Searching with a turn's messages before the model is asked, since a model may not think of searching."""

import asyncio
import logging
import re
from collections.abc import Callable, Sequence
from itertools import takewhile, zip_longest

import msgspec
from msgspec.structs import replace

from engine.base.ids import new_id
from engine.base.text import QUESTION_MARK, tokens
from engine.documents import terms
from engine.documents.languages import SMALL_TALK
from engine.knowledge.contents import Hit
from engine.knowledge.tools import LONGEST_QUERY, KnowledgeTools, fitting, passage
from engine.live import Live
from engine.messages import Activity, Entry, Event, Reference
from engine.sessions import Work
from engine.turns import briefing

log = logging.getLogger(__name__)

STEP = "search_knowledge_first"
"""The name under which the team sees this search among a turn's tool calls."""
MOST_MESSAGES = 10
FOLLOW_UP_WORDS = 5
"""A message with no more telling words than this may take its subject from the messages before it."""
FOLLOW_UP_MESSAGES = 2
FOLLOW_UP_PASSAGES = 2

_OUR_NOTE = re.compile(r"^\[(Voice message|Attached file|The attachment).*\]$", re.MULTILINE)
_FILE_TEXT = re.compile(r"^\[Attached file .*?(?=^\[Voice message|\Z)", re.MULTILINE | re.DOTALL)


class FirstSearch:
    """It searches again when further messages have joined the turn."""

    def __init__(self, work: Work, tools: KnowledgeTools, live: Live) -> None:
        self._work = work
        self._tools = tools
        self._live = live
        self._searched_up_to = work.first_seq
        self.unanswered: str | None = None
        """The latest question, if nothing was found for it."""

    async def look_up(self, limit: Callable[[], int]) -> tuple[Reference, ...]:
        """An entry that has passages, or a step after it, was searched for before a restart."""
        history = self._work.history
        latest = takewhile(
            lambda e: e.role == "user" and not e.passages and e.seq > self._searched_up_to, history[::-1]
        )
        if not (new := list(latest)[::-1]):
            return ()
        self._searched_up_to, self.unanswered = new[-1].seq, None
        before = [entry for entry in history[: -len(new)] if entry.role == "user"]
        space = limit() - tokens(briefing.PASSAGES)
        return await self._search(new[-MOST_MESSAGES:], before[-MOST_MESSAGES:], space) if space > 0 else ()

    async def _search(self, new: Sequence[Entry], before: Sequence[Entry], space: int) -> tuple[Reference, ...]:
        query = _query(new)
        words = _subject(query)
        is_short = len(words) <= FOLLOW_UP_WORDS
        before = [message for message in before if is_short and _subject(_query([message]))][-FOLLOW_UP_MESSAGES:]
        is_question = bool(QUESTION_MARK.search(query))
        may_follow_up = bool(before and (words or is_question))
        if not (words or may_follow_up):
            return ()
        arguments = msgspec.json.encode({"query": query}).decode()
        activity = Activity(self._work.reply_id, new_id("call"), STEP, arguments, "running")
        self._show(activity)
        try:
            own, of_the_subject = await asyncio.gather(
                self._find(query if words else ""), self._find(_query([*before, *new]) if may_follow_up else "")
            )
        except Exception:
            log.exception("The search before the first request failed, and the turn goes on without it")
            self._show(replace(activity, state="error", result="It failed. The server's log has the cause."))
            return ()
        more = [hit for hit in of_the_subject if all(hit.text != other.text for other in own)][:FOLLOW_UP_PASSAGES]
        hits = [hit for pair in zip_longest(own, more) for hit in pair if hit]
        found = self._tools.citations.refer_to(fitting(hits, space), query)
        if words and not own and any(map(_asks, new)):
            self.unanswered = query
        shown = briefing.BETWEEN_PASSAGES.join(
            passage(each.number, hit) for each, hit in zip(found, hits, strict=False)
        )
        nothing = "The context has no room for what was found." if hits else "Nothing was found."
        self._show(replace(activity, state="done", result=shown or nothing))
        return found

    async def _find(self, query: str) -> list[Hit]:
        return await self._tools.find(query, strict=True) if query else []

    def _show(self, activity: Activity) -> None:
        self._live.show(self._work.session.id, Event("activity", activity))


def _query(messages: Sequence[Entry]) -> str:
    """Each message gets its share. Of a long one that is the beginning and the end, where people ask."""
    half = LONGEST_QUERY // len(messages) // 2 - 1
    texts = (_OUR_NOTE.sub("", message.text).strip() for message in messages)
    return "\n".join(text if len(text) <= 2 * half else f"{text[:half]} {text[-half:]}" for text in texts).strip()


def _asks(message: Entry) -> bool:
    """A question mark in an attached file is no question of the person's."""
    return bool(QUESTION_MARK.search(_OUR_NOTE.sub("", _FILE_TEXT.sub("", message.text))))


def _subject(query: str) -> set[str]:
    """The words that say what the query is about."""
    return set(terms.telling_words(query)) - SMALL_TALK
