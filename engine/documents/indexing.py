"""Finds out which language each passage of a document is in, and makes its terms accordingly."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from engine.documents import jobs, terms
from engine.documents.jobs import Passage
from engine.documents.languages import FUNCTION_WORDS, NAMES, STEMMED_AS
from engine.documents.terms import ENGLISH, GERMAN, Stemmers

LIKELY, SURE = 0.25, 0.7
"""The detector's probabilities from which a language's stemmer is used, and from which a text counts as in it."""
LEAST_SHARE = 0.02
"""Among thousands of rows, some seem to be in any language. So a language needs this share of a document."""
UNKNOWN = (GERMAN, ENGLISH)
"""The stemmers of a text that has no sentences to tell its language by, such as a price list."""

_PAGE = re.compile(r"Page \d+")


class Guess(NamedTuple):
    language: str | None = None
    sure: bool = False
    is_prose: bool = False
    """The text has that language's function words, so it needs no other stemmer."""


class Indexer:
    def __init__(self, base: int, title: str, passages: Sequence[Passage]) -> None:
        self._base, self._title, self._passages = base, title, passages
        texts = [f"{_heading(passage)}\n{passage.text[:600]}" for passage in passages]
        usual = _guess("\n".join(texts[:: len(texts) // 50 + 1]))
        guesses = list(map(_own_guess, texts))
        counts = Counter(guess.language for guess in guesses)
        guesses = [guess if counts[guess.language] >= LEAST_SHARE * len(guesses) else Guess() for guess in guesses]
        stemmers = {guess: _stemmers(guess, _stemmers(usual, UNKNOWN)) for guess in set(guesses)}
        self._stemmers = [stemmers[guess] for guess in guesses]
        known = (guess if guess.sure and (guess.is_prose or not usual.sure) else usual for guess in guesses)
        self.languages = jobs.Languages(
            sorted({code for some in stemmers.values() for code in some}),
            dict(Counter(guess.language for guess in known if guess.sure and guess.language)),
        )

    def terms(self, position: int) -> str:
        passage = self._passages[position]
        return terms.index(self._base, self._stemmers[position], f"{self._title}\n{_heading(passage)}\n{passage.text}")


def index(job: jobs.Index) -> jobs.Indexed:
    indexer = Indexer(job.base, job.title, job.passages)
    return jobs.Indexed([indexer.terms(at) for at in range(len(job.passages))], indexer.languages)


def _heading(passage: Passage) -> str:
    """A page's number says nothing."""
    return "" if _PAGE.fullmatch(passage.heading) else passage.heading


def _stemmers(guess: Guess, otherwise: Stemmers) -> Stemmers:
    own = {STEMMED_AS[guess.language]} if guess.language in STEMMED_AS else set()
    return tuple(sorted(own if own and guess.is_prose else own.union(otherwise)))


def _own_guess(text: str) -> Guess:
    """A few words in ASCII look like many languages, so they go by their document's."""
    guess = _guess(text)
    return guess if guess.sure or guess.is_prose or not text.isascii() else Guess()


def _guess(text: str) -> Guess:
    words = terms.words(text)
    present = set(words)
    if text.isascii():  # The detector takes most of a second to load, which plain English and a few words are spared.
        if _is_plainly(ENGLISH, words):
            return Guess(ENGLISH, sure=True, is_prose=True)
        if sum(map(str.isalpha, present)) < 3:
            return Guess()
    elif _is_plainly("yi", words):  # The detector does not know Yiddish.
        return Guess("yi", sure=True, is_prose=True)
    language, probability = _detector().classify(text)
    if probability < LIKELY:
        return Guess()
    if language not in STEMMED_AS:
        return Guess(language, probability >= SURE, is_prose=not text.isascii())
    return Guess(language, probability >= SURE, len(FUNCTION_WORDS[STEMMED_AS[language]] & present) >= 2)


def _is_plainly(language: str, words: list[str]) -> bool:
    idle = [word for word in words if word in FUNCTION_WORDS[language]]
    is_enough = len(set(idle)) >= 2 and len(idle) >= len(words) / 5
    return is_enough and terms.function_words(set(words)) is FUNCTION_WORDS[language]


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages(NAMES.keys() & detector.labels)
    return detector
