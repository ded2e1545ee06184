"""The chat's own words, in the language of one visitor."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from engine.base.languages import Catalogue, catalogue, code_of

WORDS = catalogue(Path(__file__).parent / "words")

_RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi")


class Wording(Struct):
    language: str
    direction: Literal["ltr", "rtl"]
    words: dict[str, str]


def choose(wishes: Iterable[str | None], added: Collection[str], own: Catalogue) -> Wording:
    """In the first language that is built in, or that the team has `added`. A word that it lacks is English."""
    known = {*WORDS["title"], *added}
    language = next((code for code in map(code_of, wishes) if code in known), "en")
    texts = {name: built_in | own.get(name, {}) for name, built_in in WORDS.items()}
    words = {name: each.get(language, each["en"]) for name, each in texts.items()}
    return Wording(language, "rtl" if language in _RIGHT_TO_LEFT else "ltr", words)
