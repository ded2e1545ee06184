"""One search over several bases: by keywords, by meaning where a base has a model, and the two joined."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Row, bindparam

from engine.base.redaction import redact
from engine.knowledge import states, vectors
from engine.knowledge.bases import Base
from engine.knowledge.contents import HITS, Hit, hit
from engine.knowledge.embedder import Embedder
from engine.knowledge.keywords import Keywords, Ranking, best_of
from engine.knowledge.postings import Postings, Scores
from engine.knowledge.term_index import Ids
from engine.knowledge.vectors import Floats, Signs
from engine.models import ModelError
from engine.store import Store
from engine.store.tables import knowledge as tables
from engine.usage import Progress

log = logging.getLogger(__name__)

OF_KEYWORDS = 0.5
"""Their share in a score, beside meaning. It falls with the words that the base lacks, as in another language."""
CANDIDATES = 100

_BY_ID = HITS.where(tables.passages.c.id.in_(bindparam("ids", expanding=True)))


class Near(NamedTuple):
    base: Base
    space: str
    query: Floats
    passages: list[int]
    """The passages that are roughly near the query's vector."""


class Searcher:
    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store = store
        self._embedder = embedder
        self._keywords = Keywords()
        self._signs: dict[int, Signs] = {}
        self._loading = asyncio.Lock()

    async def search(
        self, spaces: Sequence[tuple[Base, str | None]], query: str, limit: int, progress: Progress, *, strict: bool
    ) -> tuple[list[Hit], str | None]:
        """The best passages first. Also gives the reason, if search by meaning was wanted and failed."""
        near: list[Near] = []
        embedded: dict[str, Floats] = {}
        problem = None
        for base, space in spaces:
            if space and not problem:
                try:
                    if space not in embedded:
                        embedded[space] = await self._embedder.of_query(base, query, progress)
                    signs = await self._load(base, space)
                    near.append(Near(base, space, embedded[space], signs.nearest(embedded[space])))
                except ModelError as error:
                    problem = redact(str(error))
                    log.warning("A search of %s goes by keywords alone: %s", base.name, error)
        return await self._store.read(self._find, [base for base, _ in spaces], query, near, limit, strict), problem

    def forget(self, base: Base) -> None:
        self._signs.pop(base.id, None)

    async def _load(self, base: Base, space: str) -> Signs:
        async with self._loading:
            if (signs := self._signs.get(base.id)) is None or signs.space != space:
                signs = self._signs[base.id] = Signs(space)
            while rows := await self._store.read(vectors.newer, base, signs):
                signs.extend(rows)
            return signs

    def _find(
        self, conn: Connection, bases: list[Base], query: str, near: list[Near], limit: int, strict: bool
    ) -> list[Hit]:
        by_keyword = self._keywords.rank(conn, states.of(conn, (base.id for base in bases)), query)
        ranking, similar = (by_keyword.ids, by_keyword.scores), set[int]()
        if near:
            by_meaning, similar = self._compare(conn, near, by_keyword.ids[best_of(by_keyword.scores, CANDIDATES)])
            ranking = _fused(by_keyword, by_meaning, similar) if by_meaning else ranking
        wanted = similar.union(by_keyword.bearing.tolist()) if strict else None
        if wanted == set():
            return []
        names = {base.id: base.name for base in bases}
        ways = (("keyword", by_keyword.ids), ("meaning", similar))
        return [
            hit(row, names[row.base_id], tuple(way for way, holds in ways if row.id in holds))
            for row in _chosen(conn, ranking, by_keyword.leaders[: limit // 2], limit)
            if not wanted or row.id in wanted
        ]

    def _compare(self, conn: Connection, near: list[Near], by_keyword: Ids) -> tuple[dict[int, float], set[int]]:
        """Each candidate's score by meaning, and the passages that are similar enough to be found that way."""
        scores: dict[int, float] = {}
        similar: set[int] = set()
        for base, space, query, nearest in near:
            cosines = vectors.similarities(conn, list({*nearest, *by_keyword.tolist()}), space, query)
            if len(cosines.keys() & nearest) < len(nearest) * 0.75:
                self.forget(base)  # Many of the base's cached signs are those of deleted passages.
            similar |= {each for each in nearest if each in cosines and cosines[each] >= base.settings.min_similarity}
            scores |= _spread(cosines)
        return scores, similar


def _chosen(conn: Connection, ranking: Postings, leaders: list[list[int]], limit: int) -> list[Row[Any]]:
    """The best live passages, each text once.

    Each sentence's best match by keyword is among them, so that neither a wordy sentence nor what is merely similar
    can drown a name or a part number.
    """
    best: dict[tuple[str, str], Row[Any]] = {}
    found: dict[int, Row[Any]] = {}
    unread = [each for some in leaders for each in some]
    for some in _best_first(ranking, limit * 3):
        found |= {row.id: row for row in conn.execute(_BY_ID, {"ids": some + unread})}
        unread = []
        for row in (found[each] for each in some if each in found):
            best.setdefault((row.heading, row.text), row)
        if len(best) >= limit:
            break
    leading = [found[live[0]] for some in leaders if (live := [each for each in some if each in found])]
    promised = {(row.heading, row.text): row for row in leading}
    others = [text for text in best if text not in promised][: limit - len(promised)]
    return [row for text, row in (best | promised).items() if text in promised or text in others]


def _spread(cosines: dict[int, float]) -> dict[int, float]:
    """Scale the cosines from 0 to 1, since each model has a range of its own."""
    ordered = sorted(cosines.values(), reverse=True)[:CANDIDATES] or [0]
    high, low = ordered[0], min(ordered[-1], ordered[0] * 0.9)
    return {each: max(cosine - low, 0) / (high - low or 1) for each, cosine in cosines.items()}


def _fused(by_keyword: Ranking, by_meaning: dict[int, float], similar: set[int]) -> Postings:
    """A passage that has no vector yet stands on its keywords alone."""
    ids, scores = by_keyword.ids, by_keyword.scores
    best = best_of(scores, CANDIDATES * 10)
    shares = dict(zip(ids[best].tolist(), (scores[best] / scores.max(initial=1e-9)).tolist(), strict=True))
    compared = set(ids[best[:CANDIDATES]].tolist())
    fused, of_keywords = {}, OF_KEYWORDS * by_keyword.known
    for each in [*shares, *(similar - shares.keys())]:
        share = shares.get(each, 0)
        meaning = by_meaning.get(each, share if each in compared else 0)
        fused[each] = (1 - of_keywords) * meaning + of_keywords * share
    return np.fromiter(fused, np.int64), np.fromiter(fused.values(), np.float64)


def _best_first(ranking: Postings, count: int) -> Iterator[list[int]]:
    """The ranking in growing portions, since passages that are not live, or that repeat one another, are rare."""
    ids, scores = ranking
    if len(ids) > count:
        high = scores >= np.partition(scores, -count)[-count]
        yield from _in_order(ids[high], scores[high], count)
        ids, scores = ids[~high], scores[~high]
    yield from _in_order(ids, scores, count)


def _in_order(ids: Ids, scores: Scores, count: int) -> Iterator[list[int]]:
    ordered = ids[np.argsort(-scores, kind="stable")]
    while len(ordered):
        yield ordered[:count].tolist()
        ordered, count = ordered[count:], min(count * 4, 2000)
