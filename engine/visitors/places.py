"""A visitor's sessions. One has the visitor's place on the channel, and gets their messages. The others are closed.

The chat shows a closed session beside the open one if the visitor has not put it away, as with "New conversation".
"""

from contextlib import suppress

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Table, delete, false, func, select, update

from engine.base.ids import closed_key, new_id
from engine.contacts import Identity, identities
from engine.errors import NotFound
from engine.sessions import Locked, Session, seen
from engine.store import upsert
from engine.store.tables.archives import archives
from engine.store.tables.sessions import sessions
from engine.store.tables.visitors import visitor_views


class Place(Struct, frozen=True):
    """Where one visitor writes."""

    agent: str
    channel: str
    key: str
    verified_user: str | None

    @property
    def identity(self) -> Identity:
        return Identity(self.agent, self.channel, self.verified_user or self.key, self.verified_user is not None)

    def owns(self, table: Table = sessions) -> ColumnElement[bool]:
        """The condition for this visitor's rows of `sessions` or `archives`."""
        return identities.sessions_under([self.identity], table)


class Own(Struct):
    """One of a visitor's sessions."""

    id: str
    is_open: bool
    is_beside: bool
    with_staff: bool
    updated_at: float
    last_event: int
    seen_seq: int
    answer_waits: bool
    """The visitor has yet to see a message of the staff, or news such as an action's outcome."""

    @property
    def is_shown(self) -> bool:
        return self.is_open or self.is_beside


def own_sessions(conn: Connection, place: Place) -> list[Own]:
    query = select(
        sessions.c.id,
        sessions.c.key == place.key,
        func.coalesce(visitor_views.c.is_beside, false()),
        sessions.c.with_staff,
        sessions.c.updated_at,
        sessions.c.last_event,
        seen.SEEN_SEQ,
        seen.has_unseen_answer(),
    )
    found = query.select_from(sessions.outerjoin(visitor_views)).where(place.owns()).order_by(sessions.c.id)
    return [Own(*row) for row in conn.execute(found)]


def own_archives(conn: Connection, place: Place) -> dict[str, bool]:
    """The ids of the visitor's archives, each with whether an answer waits in it."""
    query = select(archives.c.id, archives.c.answer_waits).where(place.owns(archives)).order_by(archives.c.id)
    return {row.id: row.answer_waits for row in conn.execute(query)}


def needs_arranging(own: list[Own]) -> bool:
    chosen = _for_the_place(own)
    return bool(chosen and not chosen.is_open) or any(each.answer_waits and not each.is_shown for each in own)


def arrange(conn: Connection, place: Place) -> None:
    """Show each session in which an answer waits, and open the one to which the visitor would reply."""
    hold(conn, place)
    own = own_sessions(conn, place)
    for each in own:
        if each.answer_waits and not each.is_shown:
            keep_beside(conn, each.id)
    if chosen := _for_the_place(own):
        give(conn, place, chosen, own)


def _for_the_place(own: list[Own]) -> Own | None:
    """The session in which the staff wait for a reply, or else the open one, or else the latest that is to be shown."""
    wanted = (each for each in own if each.is_shown or each.answer_waits)
    return max(wanted, key=lambda it: (it.answer_waits and it.with_staff, it.is_open, it.updated_at), default=None)


def give(conn: Connection, place: Place, chosen: Own, own: list[Own]) -> None:
    """Give the place to `chosen`. The session that had it stays in the chat. The caller holds the place."""
    if chosen.is_open:
        return
    for former in (each for each in own if each.is_open):
        conn.execute(update(sessions).filter_by(id=former.id).values(key=closed_key(place.key)))
        keep_beside(conn, former.id)
    conn.execute(update(sessions).filter_by(id=chosen.id).values(key=place.key))


def hold(conn: Connection, place: Place) -> None:
    """Keep other transactions from the place. An empty one is held by a session that is made and deleted again."""
    stand_in = Session(new_id("ses"), place.agent, place.channel, place.key)
    while not Locked.by_key(conn, place.agent, place.channel, place.key):
        with suppress(NotFound):  # Another transaction has given the place to another session meanwhile.
            Locked.create(conn, stand_in)
    conn.execute(delete(sessions).filter_by(id=stand_in.id))


def put_away(conn: Connection, place: Place) -> None:
    """Take the closed sessions out of the chat."""
    theirs = visitor_views.c.session_id.in_(select(sessions.c.id).where(place.owns()))
    conn.execute(update(visitor_views).where(theirs).values(is_beside=False))


def keep_beside(conn: Connection, session_id: str) -> None:
    row = upsert(conn, visitor_views).values(session_id=session_id, seen_seq=0, is_beside=True)
    conn.execute(row.on_conflict_do_update(index_elements=["session_id"], set_={"is_beside": True}))
