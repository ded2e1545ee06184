"""What was said before, for a caller of the Open API that names an earlier reply in place of repeating it."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from engine.messages import built_in_channels, parts_as_text
from engine.store.tables.sessions import history, messages, sessions

Said = tuple[Literal["user", "assistant"], str]

_MOST_ENTRIES = 5000


class Asked(NamedTuple):
    """A message of a caller's."""

    session_id: str
    message_id: str


def replies_to(conn: Connection, agent: str, user: str | None, asked: set[Asked]) -> dict[Asked, str | None]:
    return {
        each: _as_given(conn, each.session_id, reply_id)
        for each in asked
        if (reply_id := _reply_id(conn, agent, user, each))
    }


def up_to_reply(conn: Connection, agent: str, user: str | None, asked: Asked) -> list[Said] | None:
    """The conversation up to the reply to this message, without its tool calls."""
    if not (reply_id := _reply_id(conn, agent, user, asked)):
        return None
    query = select(history.c.entry).filter_by(session_id=asked.session_id).order_by(history.c.seq.desc())
    latest = list(conn.scalars(query.limit(_MOST_ENTRIES)))
    end = next((place for place, entry in enumerate(latest) if entry.reply_id == reply_id), len(latest))
    with_parts = select(messages.c.id, messages.c.parts).filter_by(session_id=asked.session_id)
    parts = {row.id: row.parts for row in conn.execute(with_parts.where(messages.c.parts.is_not(None)))}
    said: list[Said] = []
    for entry in latest[end:]:  # Newest first, so that a reply's parts follow its last words.
        if entry.text and entry.role == "user":
            said.append(("user", entry.text))
        elif entry.text and entry.role in ("assistant", "staff"):
            said.append(("assistant", parts_as_text.of_stored(entry.text, parts.pop(entry.reply_id, None))))
    return said[::-1]


def _as_given(conn: Connection, session_id: str, reply_id: str) -> str | None:
    row = conn.execute(select(messages.c.text, messages.c.parts).filter_by(session_id=session_id, id=reply_id)).first()
    return parts_as_text.of_stored(*row) if row else None


def _reply_id(conn: Connection, agent: str, user: str | None, asked: Asked) -> str | None:
    """Only the same agent and the same user can go on from a message, and only from one of the Open API."""
    query = select(messages.c.reply_id).join(sessions, sessions.c.id == messages.c.session_id)
    theirs = sessions.c.agent == agent, sessions.c.verified_user == user, sessions.c.id == asked.session_id
    channels = sessions.c.channel.in_((built_in_channels.API, built_in_channels.COMPLETIONS))
    reply_id: str | None = conn.scalar(query.where(*theirs, channels, messages.c.id == asked.message_id))
    return reply_id
