"""Reading a visitor's chat: the messages of the sessions that it shows, as one conversation."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Table, exists, func, or_, select

from engine.base.ids import digest
from engine.base.units import DAY
from engine.errors import NotFound
from engine.messages import Message
from engine.sessions import ratings, seen, transcript
from engine.store.tables import NOW
from engine.store.tables.actions import actions
from engine.store.tables.archives import archives
from engine.store.tables.files import files
from engine.store.tables.sessions import messages, sessions
from engine.visitors import places
from engine.visitors.places import Own, Place

LIVELY_SECONDS = 3 * DAY
"""For so long after its last change, a session may well get another answer."""


class Shown(Struct):
    message: Message
    rating: ratings.Thumb | None
    is_seen: bool


class ChatPage(Struct):
    open: Own | None
    messages: list[Shown]
    """Oldest first."""
    before: str | None
    elsewhere: str | None
    """What the function of this name gave."""
    is_in_order: bool
    """False if an archive must be restored, or the sessions arranged, before the page is whole."""


def page(conn: Connection, place: Place, limit: int, before: str | None) -> ChatPage:
    """The latest messages, or those before the one with the id `before`."""
    own, archived = places.own_sessions(conn, place), places.own_archives(conn, place)
    shown = [each for each in own if each.is_shown]
    earlier = select(messages.c.number, messages.c.seq, messages.c.id).order_by(messages.c.seq.desc()).limit(limit + 1)
    earlier = earlier.where(messages.c.role != "prompt")
    if before:
        end = select(messages.c.number).where(messages.c.id == before, _in(messages, shown))
        earlier = earlier.where(messages.c.number < (conn.scalar(end) or 0))
    found: dict[int, Shown] = {}
    for each in shown:
        if rows := conn.execute(earlier.where(messages.c.session_id == each.id)).all():
            thumbs = {rating.reply_id: rating.rating for rating in ratings.of_session(conn, each.id)}
            whole = transcript.page(conn, each.id, len(rows), rows[0].seq + 1).messages
            for row, message in zip(reversed(rows), whole, strict=True):
                # A press goes to the open session, like any message.
                as_shown = message if each.is_open else replace(message, choices_open=False)
                found[row.number] = Shown(as_shown, thumbs.get(row.id), row.seq <= each.seen_seq)
    latest = [found[number] for number in sorted(found)[-limit:]]
    return ChatPage(
        next((each for each in own if each.is_open), None),
        latest,
        latest[0].message.id if len(found) > limit else None,
        _digest(own, archived),
        not (any(archived.values()) or places.needs_arranging(own)),
    )


def elsewhere(conn: Connection, place: Place) -> str | None:
    """A text that changes with the visitor's closed sessions and archives. None if there are none."""
    return _digest(places.own_sessions(conn, place), places.own_archives(conn, place))


def _digest(own: list[Own], archived: dict[str, bool]) -> str | None:
    closed = [(each.id, each.last_event) for each in own if not each.is_open]
    return digest(repr((closed, archived)))[:16] if closed or archived else None


def expects_answer(conn: Connection, place: Place) -> bool:
    """Whether an answer waits for the visitor, or may come soon."""
    is_lively = or_(sessions.c.with_staff, sessions.c.updated_at > NOW - LIVELY_SECONDS)
    has_action = exists().where(actions.c.session_id == sessions.c.id, actions.c.status.in_(("approving", "running")))
    live = select(sessions.c.id).where(place.owns(), is_lively | has_action | seen.has_unseen_answer())
    archived = select(archives.c.id).where(place.owns(archives), archives.c.answer_waits)
    return bool(conn.scalar(select(live.exists() | archived.exists())))


def mark_seen(conn: Connection, place: Place, message_ids: Collection[str]) -> None:
    """The visitor has seen these messages, and so all that came before them in their sessions."""
    theirs = (
        select(sessions.c.id).where(place.owns()).order_by(sessions.c.id).with_for_update(key_share=True, read=True)
    )
    last = select(messages.c.session_id, func.max(messages.c.seq)).group_by(messages.c.session_id)
    among = messages.c.session_id.in_(conn.scalars(theirs).all()), messages.c.id.in_(message_ids)
    for session_id, seq in conn.execute(last.where(*among)).all():
        seen.mark(conn, session_id, seq)


def rate(conn: Connection, place: Place, reply_id: str, thumb: ratings.Thumb | None) -> None:
    if not (session_id := _session_with(conn, place, messages, reply_id)):
        raise NotFound("not_found", "There is no such reply.")
    ratings.rate(conn, session_id, reply_id, thumb)


def session_with_file(conn: Connection, place: Place, file_id: str) -> str:
    if session_id := _session_with(conn, place, files, file_id):
        return session_id
    raise NotFound("not_found", "There is no such file.")


def _session_with(conn: Connection, place: Place, table: Table, row_id: str) -> str | None:
    shown = [each for each in places.own_sessions(conn, place) if each.is_shown]
    found: str | None = conn.scalar(select(table.c.session_id).where(table.c.id == row_id, _in(table, shown)))
    return found


def _in(table: Table, some: list[Own]) -> ColumnElement[bool]:
    return table.c.session_id.in_([each.id for each in some])
