"""Lists and searches the agents' sessions. An account's own chats are never among them."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct
from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Select, column, func, literal_column, select, table, text

from engine.base.config import Name
from engine.base.pages import Paged
from engine.base.text import whole_number
from engine.errors import Invalid
from engine.messages import Role
from engine.messages.built_in_channels import TRIALS
from engine.search.words import tag, words
from engine.store.tables.search import IS_UNANSWERED, IS_UNDELIVERED, IS_WITH_STAFF, message_words
from engine.store.tables.sessions import messages, outbox, sessions

MOST_TERMS = 32
SHORTEST_PREFIX = 4
"""SQLite reads every match of a prefix, and the commonest words are shorter than this."""
NEWEST_MESSAGES = 5000
EXCERPT_CHARACTERS = 160
HITS_PER_SESSION = 4
"""A page of a search reads so many matching messages for each session that it may show."""

State = Literal["with_staff", "unanswered", "undelivered"]

_IN_STATE: dict[State, Select[Any]] = {
    "with_staff": select(sessions.c.id).where(IS_WITH_STAFF).correlate(None),
    "unanswered": select(messages.c.session_id).where(IS_UNANSWERED).correlate(None),
    "undelivered": select(outbox.c.session_id).where(IS_UNDELIVERED).correlate(None),
}


class Filter(Paged):
    q: str = Field("", max_length=200)
    """Words that one message and its contact must all hold. The last may be the beginning of a word."""
    agent: Name | None = None
    channel: str | None = Field(None, max_length=64)
    """A channel's name, or `@api`, `@completions`, `@team` or `@debug`. Debug sessions are found only this way."""
    state: State | None = None
    """`unanswered`: a message failed or was refused. `undelivered`: a delivery failed or is unconfirmed."""


class Excerpt(Struct):
    id: str
    role: Role
    text: str


class Found(Struct):
    id: str
    agent: str
    channel: str
    key: str
    user_id: str | None
    user_name: str | None
    updated_at: float
    states: list[State]
    message: Excerpt | None
    """The latest that matches or, in a list, the contact's latest."""


class Results(Struct, omit_defaults=True):
    sessions: list[Found]
    before: str | None = None


def find(conn: Connection, wanted: Filter) -> Results:
    if conn.dialect.name == "postgresql":  # The best plan depends on how common the words and the channel are.
        conn.execute(text("SET LOCAL plan_cache_mode = force_custom_plan"))
    terms = words(wanted.q)[:MOST_TERMS]
    if wanted.q.strip() and not terms:
        return Results([])
    shown, before = _search(conn, wanted, terms) if terms else _list(conn, wanted)
    return Results(_describe(conn, shown, terms), before)


def _list(conn: Connection, wanted: Filter) -> tuple[dict[str, int | None], str | None]:
    """The sessions with the latest messages, each with the number of the contact's last one."""
    latest = select(messages.c.number).where(messages.c.session_id == sessions.c.id).order_by(messages.c.seq.desc())
    last = latest.limit(1).scalar_subquery()
    query = select(sessions.c.id, last.label("last"))
    query = query.where(sessions.c.agent == wanted.agent if wanted.agent else sessions.c.agent.is_not(None))
    query = query.where(sessions.c.channel == wanted.channel if wanted.channel else sessions.c.channel.not_in(TRIALS))
    if wanted.state:
        query = query.where(sessions.c.id.in_(_IN_STATE[wanted.state]))
    end = _cursor(wanted.before) if wanted.before else (conn.scalar(select(func.max(messages.c.number))) or 0) + 1
    query = query.where(last < end).order_by(text("last DESC")).limit(wanted.limit + 1)
    # An index on a session's latest activity would cost every turn, so the newest messages are read first.
    start = end - NEWEST_MESSAGES
    recent = select(messages.c.session_id).where(messages.c.number.between(start, end)).correlate(None)
    rows = conn.execute(query.where(sessions.c.id.in_(recent), last >= start)).all()
    if len(rows) <= wanted.limit and start > 0:
        rows = conn.execute(query).all()
    shown: dict[str, int | None] = dict.fromkeys(row.id for row in rows[: wanted.limit])
    asked = latest.where(messages.c.role == "user").limit(1).scalar_subquery()
    shown.update(conn.execute(select(sessions.c.id, asked).where(sessions.c.id.in_(shown))).all())
    return shown, str(rows[-2].last) if len(rows) > wanted.limit else None


def _cursor(before: str) -> int:
    if (number := whole_number(before)) is None:
        raise Invalid("invalid_request", "before: must come from an answer to the same search")
    return number


def _search(conn: Connection, wanted: Filter, terms: list[str]) -> tuple[dict[str, int | None], str | None]:
    """The sessions of the newest matching messages, each with the number of one."""
    tags = [tag(kind, name) for kind, name in (("agent", wanted.agent), ("channel", wanted.channel)) if name]
    number, matches = matching(conn, [*tags, *terms])
    query = select(number, messages.c.session_id).join(messages, messages.c.number == number)
    if not wanted.channel:
        query = query.join(sessions).where(sessions.c.channel.not_in(TRIALS))
    if wanted.state:
        in_state: ColumnElement[bool] = messages.c.session_id.in_(_IN_STATE[wanted.state])
        # This spares SQLite a look at each match's row. Without `+ 0` it would search anew for each.
        if conn.dialect.name == "sqlite":
            in_state = (number + 0).in_(select(messages.c.number).where(in_state).correlate(None))
        query = query.where(in_state)
    if wanted.before:
        query = query.where(number < _cursor(wanted.before))
    most = wanted.limit * HITS_PER_SESSION
    query = query.order_by(number.desc()).limit(most)
    hits: Sequence[Any] = ()
    if conn.dialect.name == "postgresql":
        # PostgreSQL takes a prefix of many rare words, such as of phone numbers, for rare, and would sort every
        # match. So the newest messages are read first; `coalesce` keeps the full-text index out of that.
        end = int(wanted.before or conn.scalar(select(func.max(number))) or 0)
        hits = conn.execute(query.where(number > end - NEWEST_MESSAGES, func.coalesce(matches, False))).all()
    if len(hits) < most:
        hits = conn.execute(query.where(matches)).all()
    shown: dict[str, int | None] = {}
    for found, session_id in hits:
        if session_id not in shown and len(shown) == wanted.limit:
            return shown, str(found + 1)
        shown.setdefault(session_id, found)
    return shown, str(hits[-1][0]) if len(hits) == most else None


def matching(conn: Connection, terms: list[str]) -> tuple[ColumnElement[int], ColumnElement[bool]]:
    """The column of message numbers, and the condition on it. A term holds no quote, so it stays a word."""
    is_prefix = len(terms[-1]) >= SHORTEST_PREFIX
    if conn.dialect.name == "sqlite":
        phrases = " ".join(f'"{term}"' for term in terms) + "*" * is_prefix
        full_text = table("message_words_fts", column("rowid"))
        return full_text.c.rowid, literal_column("message_words_fts").bool_op("MATCH")(phrases)
    lexemes = " & ".join(f"'{term}'" for term in terms) + ":*" * is_prefix
    return message_words.c.number, column("words_fts").bool_op("@@")(func.tsquery(lexemes))


def _describe(conn: Connection, shown: dict[str, int | None], terms: list[str]) -> list[Found]:
    body = messages.c.text if terms else func.substr(messages.c.text, 1, EXCERPT_CHARACTERS + 1)
    query = select(messages.c.session_id, messages.c.id, messages.c.role, body)
    rows = conn.execute(query.where(messages.c.number.in_(shown.values())))
    excerpts = {session_id: Excerpt(id, role, excerpt(whole, terms)) for session_id, id, role, whole in rows}
    states = {
        state: set(conn.scalars(ids.where(ids.selected_columns[0].in_(shown)))) for state, ids in _IN_STATE.items()
    }
    query = select(*(sessions.c[name] for name in Found.__struct_fields__[:-2])).where(sessions.c.id.in_(shown))
    found = {row.id: row._asdict() for row in conn.execute(query)}
    return [
        Found(**found[id], states=[state for state in states if id in states[state]], message=excerpts.get(id))
        for id in shown
    ]


def excerpt(whole: str, terms: list[str]) -> str:
    lower = whole.lower()
    place = min((at for term in terms if (at := lower.find(term)) >= 0), default=0)
    start = max(0, place - EXCERPT_CHARACTERS // 4) if len(whole) > EXCERPT_CHARACTERS else 0
    end = start + EXCERPT_CHARACTERS
    return "…" * (start > 0) + whole[start:end] + "…" * (end < len(whole))
