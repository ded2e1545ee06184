"""Holds text back for as long as it may be the beginning of a long stretch of the persona."""

import re
from bisect import bisect_left
from collections import deque
from functools import cached_property, lru_cache
from itertools import accumulate

WORDS = 40
_MOST_TOKENS = 200
"""So many count as `WORDS` in any case, as the letters of Thai do."""

IDEOGRAPHS = "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
UNSPACED = f"{IDEOGRAPHS}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
"""The scripts that have no spaces between their words."""

_TOKEN = re.compile(rf"[^\W_{UNSPACED}]+|[{UNSPACED}]")
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")
_SPACE = re.compile(r"\s")


class Persona:
    """The persona with one character for each token, so that looking for a run of them is a search in a string.

    Case, punctuation and markup play no part.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        tokens = [token.casefold() for token in _TOKEN.findall(text)]
        self._vocabulary = sorted(set(tokens))
        self.codes = {token: chr(number) for number, token in enumerate(self._vocabulary)}
        self.coded = "".join(map(self.codes.__getitem__, tokens))
        self.longest_token = max(map(len, self._vocabulary), default=0)

    def has_token_beginning_with(self, letters: str) -> bool:
        place = bisect_left(self._vocabulary, letters)
        return place < len(self._vocabulary) and self._vocabulary[place].startswith(letters)

    def is_too_much(self, run: str) -> bool:
        start = self.coded.index(run)
        return len(run) >= _MOST_TOKENS or self._words_before[start + len(run)] - self._words_before[start] >= WORDS

    @cached_property
    def _words_before(self) -> list[float]:
        """A word is what stands between spaces, such as "don't" or a URL. Two ideographs make one."""
        words: list[float] = []
        end = 0
        for token in _TOKEN.finditer(self._text):
            is_new_word = not end or bool(_SPACE.search(self._text, end, token.start()))
            words.append(0.5 if _IDEOGRAPH.match(token[0]) else is_new_word)
            end = token.end()
        return list(accumulate(words, initial=0))


@lru_cache(64)
def indexed(text: str) -> Persona | None:
    """None if it is too short to be repeated at such length."""
    persona = Persona(text)
    return persona if len(persona.coded) >= WORDS else None


def is_repeated_in(text: str, persona: str) -> bool:
    if not (index := indexed(persona)):
        return False
    whole = PersonaFilter(index, "")
    whole.feed(text)
    whole.close()
    return whole.has_tripped


class PersonaFilter:
    def __init__(self, persona: Persona, said: str) -> None:
        """`said` is the reply's text before this, in which a run may have begun."""
        self._persona = persona
        self._run = ""
        """The longest end of the text that the persona has too, in the persona's codes."""
        self._starts: deque[int] = deque()
        """Where each token of the run begins in the text."""
        self._unfinished = ""
        self._held: list[str] = []
        self._passed = self._length = 0
        self.has_tripped = False
        if said:
            self.feed(f"{said} ")
            self._pass(self._length)
            self.has_tripped = False

    def feed(self, text: str) -> str:
        """Gives the text that can no longer be a part of a run. Once the filter has tripped, that means nothing."""
        persona = self._persona
        self._held.append(text)
        offset = self._length - len(self._unfinished)
        self._length = safe = self._length + len(text)
        text, self._unfinished = self._unfinished + text, ""
        tokens = list(_TOKEN.finditer(text))
        last = tokens.pop() if tokens and tokens[-1].end() == len(text) else None
        for found in self._that_matter(tokens):
            self._extend(found[0].casefold(), offset + found.start())
        if last:
            self._unfinished = last[0][: persona.longest_token + 1]
            if persona.has_token_beginning_with(last[0].casefold()):
                safe = offset + last.start()
            else:
                self._break()
        return self._pass(self._starts[0] if self._starts else safe)

    def close(self) -> str:
        self._extend(self._unfinished.casefold(), self._length)
        return self._pass(self._length)

    def _that_matter(self, tokens: list[re.Match[str]]) -> list[re.Match[str]]:
        """Too few to trip the filter count only from the last word that the persona lacks, which ends any run."""
        if len(self._run) + len(tokens) < WORDS:
            for place in range(len(tokens) - 1, 0, -1):
                if tokens[place][0].casefold() not in self._persona.codes:
                    return tokens[place:]
        return tokens

    def _extend(self, token: str, start: int) -> None:
        persona = self._persona
        if self.has_tripped or not (code := persona.codes.get(token)):
            return self._break()
        run = self._run + code
        self._starts.append(start)
        while len(run) > 1 and run not in persona.coded:
            run = run[1:]
            self._starts.popleft()
        self._run = run
        self.has_tripped = len(run) >= WORDS and persona.is_too_much(run)
        return None

    def _break(self) -> None:
        self._run = ""
        self._starts.clear()

    def _pass(self, up_to: int) -> str:
        if (count := up_to - self._passed) <= 0:
            return ""
        held = "".join(self._held)
        self._held, self._passed = [held[count:]], up_to
        return held[:count]
