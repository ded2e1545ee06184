"""Making what a visitor wrote anonymously theirs, once their site has said who they are."""

from sqlalchemy import Connection, delete, select, update

from engine.base.ids import closed_key
from engine.contacts import attributes, identities, links
from engine.sessions import inbox
from engine.store.tables import contacts as tables
from engine.store.tables.sessions import sessions
from engine.visitors import places
from engine.visitors.places import Place


def has_something_to_carry(conn: Connection, anonymous: Place, user: Place) -> bool:
    """Not if the team has linked the anonymous visitor to another customer."""
    if not conn.scalar(select(sessions.c.id).where(anonymous.owns()).limit(1)):
        return False
    contact = identities.find(conn, anonymous.identity)
    if not contact or contact == identities.find(conn, user.identity):
        return True
    return not any(each.verified for each in identities.of_contact(conn, contact))


def carry_over(conn: Connection, anonymous: Place, user: Place, name: str | None) -> None:
    """Move the sessions, with what was noted in them. The anonymous token opens nothing of the user's afterwards."""
    places.hold(conn, anonymous)
    places.hold(conn, user)
    conn.execute(select(sessions.c.id).where(anonymous.owns()).with_for_update())
    if not has_something_to_carry(conn, anonymous, user):
        return
    _join_contacts(conn, anonymous, user)
    user_id, name = user.verified_user, name and inbox.one_line(name)
    whose = {"user_id": user_id, "verified_user": user_id, "user_name": name}
    for each in places.own_sessions(conn, anonymous):
        conn.execute(update(sessions).filter_by(id=each.id).values(**whose, key=closed_key(user.key)))
        if each.is_open:
            places.keep_beside(conn, each.id)
    own = places.own_sessions(conn, user)
    if shown := [each for each in own if each.is_shown]:
        places.give(conn, user, max(shown, key=lambda each: (each.with_staff, each.updated_at)), own)


def _join_contacts(conn: Connection, anonymous: Place, user: Place) -> None:
    """The anonymous identity does not stay linked, since its token would then fill pins as the user."""
    if not (former := identities.find(conn, anonymous.identity)):
        return
    contact = identities.ensure(conn, user.identity)
    if former != contact:
        if len(identities.of_contact(conn, former)) > 1:
            former = links.set_apart(conn, former, anonymous.identity, [])
        attributes.write(conn, former, dict.fromkeys(attributes.stored(conn, contact)), "identity")  # The user's stay.
        links.link(conn, contact, former)
    conn.execute(delete(tables.identities).where(identities.is_row(anonymous.identity)))
