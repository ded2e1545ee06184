"""Finds people: by what is kept of them as contacts, and by all that finds their sessions and archives."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec import Struct
from sqlalchemy import Connection, or_, select

from engine.base.text import whole_number
from engine.contacts import ListedContact, directory, traces
from engine.errors import Invalid, NotFound
from engine.messages.built_in_channels import TRIALS
from engine.search.session_search import MOST_TERMS, matching
from engine.search.words import words
from engine.store.tables.archives import archives
from engine.store.tables.sessions import messages, sessions

_BATCH = 200

Hits = Iterator[tuple[str, str]]
"""For each hit, the place from which its source goes on, and the id of a contact or a session."""


class Contacts(Struct, omit_defaults=True):
    contacts: list[ListedContact]
    before: str | None = None


def find(conn: Connection, text: str, limit: int, before: str | None) -> Contacts:
    """Without a text, only those who have a contact's row."""
    sources: list[Callable[[Connection, str, str], Hits]] = [_by_id, _kept, _in_messages, _archived]
    start, _, place = (before or "0:").partition(":")
    if (first := whole_number(start)) is None:
        raise Invalid("invalid_request", "before: must come from an answer to the same search")
    found: dict[object, ListedContact] = {}
    seen: set[str] = set()
    for number, source in list(enumerate(sources if text else [_kept]))[first:]:
        for after, reference in source(conn, text, place):
            if reference not in seen:
                seen.add(reference)
                with suppress(NotFound):  # An erased person's message in a group, or an archive of nobody's.
                    person = directory.listed(conn, reference)
                    key = person.identities[0] if person.identities else person.id
                    if key not in found and len(found) == limit:
                        return Contacts(list(found.values()), f"{number}:{place}")
                    found.setdefault(key, person)
            place = after
        place = ""
    return Contacts(list(found.values()))


def _by_id(conn: Connection, text: str, place: str) -> Hits:
    """Those who have exactly this id come first."""
    return ((each, each) for each in sorted(traces.with_user_id(conn, text).values()) if each > place)


def _kept(conn: Connection, text: str, place: str) -> Hits:
    while True:
        ids = directory.search(conn, text, _BATCH, place)
        yield from zip(ids, ids, strict=True)
        if len(ids) < _BATCH:
            return
        place = ids[-1]


def _in_messages(conn: Connection, text: str, place: str) -> Hits:
    if not (terms := words(text)[:MOST_TERMS]):
        return
    number, matches = matching(conn, terms)
    query = select(number, messages.c.session_id, messages.c.seq, sessions.c.is_group)
    query = query.join(messages, messages.c.number == number).join(sessions)
    query = query.where(matches, sessions.c.channel.not_in(TRIALS)).order_by(number.desc()).limit(_BATCH)
    end = whole_number(place)
    while True:
        rows = conn.execute(query.where(number < end) if end else query).all()
        for end, session_id, seq, is_group in rows:
            yield str(end), traces.of_group_message(session_id, seq) if is_group else session_id
        if len(rows) < _BATCH:
            return


def _archived(conn: Connection, text: str, place: str) -> Hits:
    holds = or_(*(directory.holds(conn, column, text) for column in archives.c["user_name", "user_id"]))
    query = select(archives.c.id).where(holds).order_by(archives.c.id.desc())
    ids = conn.scalars(query.where(archives.c.id < place) if place else query).all()
    return zip(ids, ids, strict=True)
