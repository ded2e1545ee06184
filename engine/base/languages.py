"""Language codes, and texts that are kept in one file for each language."""

from pathlib import Path
from typing import Annotated

import msgspec
from pydantic import StringConstraints

Language = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}$")]

Catalogue = dict[str, dict[str, str]]
"""Texts by their name, and then by language."""


def code_of(tag: str | None) -> str:
    """`pt` for `pt-BR` or `pt_BR`."""
    return (tag or "").strip().lower().replace("_", "-").partition("-")[0]


def only_known(own: Catalogue, built_in: Catalogue, noun: str) -> Catalogue:
    """A team's `own` texts. Raises a `ValueError` for one whose name is not built in."""
    if unknown := own.keys() - built_in.keys():
        raise ValueError(f"there is no {noun} {min(unknown)!r}; the {noun}s are {', '.join(built_in)}")
    return own


def catalogue(folder: Path) -> Catalogue:
    """From files such as `fr.json`. `en.json` says which texts there are, and the others must have them all."""
    files = {file.stem: msgspec.json.decode(file.read_bytes()) for file in sorted(folder.glob("*.json"))}
    return {name: {language: texts[name] for language, texts in files.items()} for name in files["en"]}
