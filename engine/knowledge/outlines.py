"""What a turn must know of its bases before it begins. Most of it is kept until a base changes."""

import threading
from collections.abc import Collection, Sequence
from typing import NamedTuple

from cachetools import LRUCache
from sqlalchemy import Connection

from engine.knowledge import references, states, stored_tables, table_list
from engine.knowledge.bases import Base
from engine.knowledge.contents import Hit
from engine.knowledge.stored_tables import Sheets
from engine.messages import Reference

_Revisions = tuple[tuple[int, int], ...]


class Outline(NamedTuple):
    languages: list[str]
    sheets: Sheets
    passages: dict[Reference, Hit]
    """Those of the session's history that are still there."""


class Outlines:
    def __init__(self) -> None:
        self._sheets = LRUCache[_Revisions, Sheets](64)
        self._passages = LRUCache[tuple[_Revisions, Reference], Hit | None](2048)
        self._lock = threading.Lock()

    def read(self, conn: Connection, among: Sequence[Base], given: Collection[Reference]) -> Outline:
        found = states.of(conn, (base.id for base in among))
        revisions = tuple((state.id, state.revision) for state in found)
        with self._lock:
            sheets = self._sheets.get(revisions)
            known = {each: self._passages[revisions, each] for each in given if (revisions, each) in self._passages}
        sheets = sheets or stored_tables.listed(conn, among, table_list.MOST_TABLES)
        unknown = [each for each in given if each not in known]
        followed = dict.fromkeys(unknown) | references.follow(conn, unknown)
        with self._lock:
            self._sheets[revisions] = sheets
            self._passages.update({(revisions, each): hit for each, hit in followed.items()})
        return Outline(states.languages(found), sheets, {each: hit for each, hit in (known | followed).items() if hit})
