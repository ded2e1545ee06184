"""How the files of two forms of a skill differ, briefly enough for a list of changes."""

from os.path import commonprefix
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import Connection, select

from engine.base.text import shorten
from engine.store.tables.skills import skill_files

_CONTEXT_CHARACTERS = 200
_SHOWN_TOKENS = 20_000
"""For all files of one form together, though each gets at least `_FEWEST_TOKENS`."""
_FEWEST_TOKENS = 150

Texts = dict[str, str]


@cached(LRUCache(16), key=lambda conn, old_id, new_id: (old_id, new_id), lock=Lock())
def between(conn: Connection, old_id: str | None, new_id: str | None) -> tuple[Texts, Texts]:
    """The differing parts of each side's files, by path. An id never names other content, so they can be cached."""
    if old_id == new_id:
        return {}, {}
    old, new = _texts(conn, old_id), _texts(conn, new_id)
    paths = sorted(path for path in old | new if old.get(path) != new.get(path))
    for path in old.keys() & new.keys() & set(paths):
        old[path], new[path] = _without_common_ends(old[path], new[path])
    limit = max(_SHOWN_TOKENS // max(len(paths), 1), _FEWEST_TOKENS)
    before, after = ({path: shorten(side[path], limit) for path in paths if path in side} for side in (old, new))
    return before, after


def _texts(conn: Connection, skill_id: str | None) -> Texts:
    rows = conn.execute(select(skill_files.c.path, skill_files.c.text).filter_by(skill_id=skill_id))
    return {row.path: row.text for row in rows}


def _without_common_ends(old: str, new: str) -> tuple[str, str]:
    same_start = _common_length(old, new)
    same_end = _common_length(old[same_start:][::-1], new[same_start:][::-1])
    start, end = max(same_start - _CONTEXT_CHARACTERS, 0), max(same_end - _CONTEXT_CHARACTERS, 0)
    before, after = ("…" * bool(start) + text[start : len(text) - end] + "…" * bool(end) for text in (old, new))
    return before, after


def _common_length(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071 These are texts, and not paths.
