"""Tells the pages that were edited from those that a notice may have replaced, as during maintenance."""

from collections import Counter
from dataclasses import dataclass

from engine.knowledge import wording
from engine.knowledge.wording import Wording

LONGEST_NOTICE = 150
"""In words, like the two that follow. A new page that is longer is added without a look at the others."""
FEWEST_LOST = 20
"""A page that shrinks by less was short, and may have been rewritten."""
FEWEST_LEFT = 10
"""A page that has only lost text was edited, if so much is left."""
_SEAMS = 2
"""A cut brings words together that were no neighbours."""


@dataclass(frozen=True)
class Rewrite:
    before: Wording | None
    """None for a new page."""
    after: Wording
    digest: str

    @property
    def lost(self) -> Wording:
        return (self.before or frozenset()) - self.after

    @property
    def gained(self) -> Wording:
        return self.after.difference(self.before or ())

    @property
    def is_plain(self) -> bool:
        """Whether it is no notice, whatever the other pages give."""
        if self.before is None:
            return len(self.after) > LONGEST_NOTICE
        return len(self.lost) * 10 <= len(self.before)

    @property
    def replaces(self) -> bool:
        is_only_cut = len(self.gained) <= _SEAMS and len(self.after) >= FEWEST_LEFT
        return not is_only_cut and len(self.lost) * 2 > len(self.before or ())

    @property
    def shrinks(self) -> bool:
        size = len(self.before or ())
        return self.replaces and size - len(self.after) >= max(FEWEST_LOST, size / 3)


class Rewrites:
    """Those of one refresh. All are added before the first is judged, since a notice shows by coming twice."""

    def __init__(self) -> None:
        self._lost: Counter[tuple[str, str]] = Counter()
        self._gained: Counter[tuple[str, str]] = Counter()
        self._digests: Counter[str] = Counter()
        self._wordings: set[int] = set()
        self._earlier_wordings: set[int] = set()

    def add(self, rewrite: Rewrite) -> None:
        if rewrite.before is not None:
            self._digests[rewrite.digest] += 1
            self._wordings.add(hash(rewrite.after))
            self._earlier_wordings.add(hash(rewrite.before))
            self._lost.update(wording.sample(rewrite.lost))
            self._gained.update(wording.sample(rewrite.gained))

    def has(self, digest: str) -> bool:
        return digest in self._digests

    def are_all_alike(self) -> bool:
        """Whether known pages that differed now all have the same words, or the very same text."""
        has_merged = len(self._wordings) == 1 < len(self._earlier_wordings)
        return has_merged or len(self._digests) == 1 < self._digests.total()

    def is_shared(self, rewrite: Rewrite) -> bool:
        """Whether another known page has got much the same text in place of its own.

        Pages that lose the same words as well have had a common paragraph edited.
        """
        own = int(rewrite.before is not None)

        def is_common(words: Wording, counts: Counter[tuple[str, str]]) -> bool:
            sample = wording.sample(words)
            return sum(counts[pair] > own for pair in sample) * 2 > len(sample)

        if self._digests[rewrite.digest] > own:
            return True
        return is_common(rewrite.gained, self._gained) and (rewrite.replaces or not is_common(rewrite.lost, self._lost))
