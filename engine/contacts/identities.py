"""Which contact a session is with. A contact's row is made when something first needs it, never by a message."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, Table, and_, bindparam, delete, false, func, insert, or_, select

from engine.base.ids import new_id
from engine.errors import NotFound
from engine.messages import built_in_channels
from engine.sessions import Session
from engine.store import Query, upsert
from engine.store.tables import NOW
from engine.store.tables.contacts import contacts, identities
from engine.store.tables.sessions import sessions

_API_CHANNELS = (built_in_channels.API, built_in_channels.COMPLETIONS)


class Identity(Struct, frozen=True):
    """What one of an agent's channels calls a person. The same `user_id` anywhere else is somebody else."""

    agent: str
    channel: str
    user_id: str
    verified: bool
    """The organisation's own server vouches for it: an Open API `user`, or a signed identity in the widget."""


_KEY = [identities.c[name] for name in Identity.__struct_fields__]
_BY_IDENTITY = Query(select(identities.c.contact_id).where(*(column == bindparam(column.name) for column in _KEY)))
_BY_SESSION = Query(select(contacts.c.id).where(contacts.c.session_id == bindparam("session")))


def is_trial(session: Session) -> bool:
    """Whether the team is only trying the agent, as in the debug chat or a replay."""
    return built_in_channels.is_built_in(session.channel) and session.channel not in _API_CHANNELS


def identity_in(session: Session) -> Identity | None:
    """None in a group, in a trial and for an unnamed caller. There a contact stands in for that session alone."""
    if is_trial(session) or not (session.agent and session.user_id):
        return None
    channel = built_in_channels.API if session.channel in _API_CHANNELS else session.channel
    return Identity(session.agent, channel, session.user_id, session.verified_user is not None)


def find(conn: Connection, whom: Session | Identity) -> str | None:
    identity = whom if isinstance(whom, Identity) else identity_in(whom)
    if identity:
        rows = _BY_IDENTITY(conn, asdict(identity))
    else:
        assert isinstance(whom, Session)
        rows = _BY_SESSION(conn, {"session": whom.id})
    return rows[0][0] if rows else None


def ensure(conn: Connection, whom: Session | Identity, name: str | None = None) -> str:
    """The contact, made if need be, and held against being linked away or erased until the transaction ends."""
    while not ((contact := find(conn, whom)) and hold(conn, contact)):
        if isinstance(whom, Identity):
            _enrol(conn, whom, name)
        elif identity := identity_in(whom):
            _enrol(conn, identity, whom.user_name)
        else:
            row = {"id": new_id("con"), "session_id": whom.id, "is_trial": is_trial(whom), "created_at": NOW}
            conn.execute(upsert(conn, contacts).values(row).on_conflict_do_nothing())
    return contact


def hold(conn: Connection, contact: str) -> bool:
    """Lock the contact's row, if it is still there. A transaction that also locks a session does that first."""
    return conn.scalar(select(contacts.c.id).where(contacts.c.id == contact).with_for_update()) is not None


def require(conn: Connection, contact: str, *, lock: bool = True) -> None:
    if not (hold(conn, contact) if lock else conn.scalar(select(contacts.c.id).where(contacts.c.id == contact))):
        raise no_contact()


def no_contact() -> NotFound:
    return NotFound("not_found", "There is no such contact. It may have been erased, or linked to another.")


def create(conn: Connection, name: str | None) -> str:
    contact = new_id("con")
    conn.execute(insert(contacts).values(id=contact, name=name, is_trial=False, created_at=NOW))
    return contact


def of_contact(conn: Connection, contact: str) -> list[Identity]:
    query = select(*_KEY).where(identities.c.contact_id == contact).order_by(*_KEY)
    return [Identity(*row) for row in conn.execute(query)]


def is_row(identity: Identity) -> ColumnElement[bool]:
    return and_(*(column == getattr(identity, column.name) for column in _KEY))


def site_user(conn: Connection, contact: str, agent: str) -> str | None:
    """The organisation's own name for the contact, if this agent knows exactly one."""
    users = {each.user_id for each in of_contact(conn, contact) if each.verified and each.agent == agent}
    return users.pop() if len(users) == 1 else None


def their_sessions(conn: Connection, contact: str) -> ColumnElement[bool]:
    """The condition for a contact's own sessions, which leaves out groups."""
    only = conn.scalar(select(contacts.c.session_id).where(contacts.c.id == contact))
    return sessions.c.id == only if only else sessions_under(of_contact(conn, contact))


def sessions_under(known: Sequence[Identity], table: Table = sessions) -> ColumnElement[bool]:
    """The condition for the rows of `sessions` or `archives` that belong to these identities."""
    return or_(
        false(),
        *(
            and_(
                table.c.user_id == each.user_id,
                table.c.agent == each.agent,
                table.c.channel.in_(_API_CHANNELS if each.channel == built_in_channels.API else [each.channel]),
                table.c.verified_user.is_not(None) if each.verified else table.c.verified_user.is_(None),
            )
            for each in known
        ),
    )


def name_on(conn: Connection, identity: Identity) -> str | None:
    name: str | None = conn.scalar(select(func.max(sessions.c.user_name)).where(sessions_under([identity])))
    return name


def _enrol(conn: Connection, identity: Identity, name: str | None = None) -> None:
    """Make a contact for the identity. Of two transactions that do this at once, the second leaves nothing behind."""
    contact = create(conn, name or name_on(conn, identity))
    statement = upsert(conn, identities).values(**asdict(identity), contact_id=contact).on_conflict_do_nothing()
    if not conn.scalar(statement.returning(identities.c.contact_id)):
        conn.execute(delete(contacts).where(contacts.c.id == contact))
