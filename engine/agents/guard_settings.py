"""The settings of what is masked in a contact's text, and of where a reply's links may lead."""

import math
import re
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from engine.agents.option_settings import Host
from engine.base.config import Config, Name

_MOST_REPEATS = 10_000


def _usable(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"is no regular expression: {error}") from None
    # Compiling writes counted repeats out, and each group can nest them one level deeper.
    counts = sorted(map(int, re.findall(r"\{0*([1-9]\d*)", "".join(pattern.split()))), reverse=True)
    if math.prod(counts[: pattern.count("(") + 1]) > _MOST_REPEATS:
        raise ValueError(f"its counts in braces multiply to more than {_MOST_REPEATS:,}")
    import regex

    try:
        matches_nothing = regex.compile(pattern).match("", concurrent=False, timeout=0.05)
    except (regex.error, TimeoutError) as error:
        raise ValueError(f"cannot be used: {error}") from None
    if matches_nothing:
        raise ValueError("must not match an empty text")
    return pattern


Pattern = Annotated[str, StringConstraints(min_length=1, max_length=300), AfterValidator(_usable)]


class MaskingSettings(Config):
    cards: bool = True
    """Whether payment card numbers are masked."""
    patterns: dict[Name, Pattern] = Field(default_factory=dict, max_length=20)
    """Regular expressions for what else is masked, by name. A match becomes `[masked NAME]`."""
    exempt: dict[Name, Pattern] = Field(default_factory=dict, max_length=20)
    """Regular expressions, by name. What lies wholly within a match is not masked, such as your own order numbers."""


class LinkGuardSettings(Config):
    hosts: list[Host] = Field(default_factory=list, max_length=200)
    """The hosts to which a reply may link, beside those that the persona, documents, tools and staff have given."""
