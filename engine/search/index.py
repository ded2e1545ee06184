"""Keeps the full-text index up with the messages. Each function of a connection is one short transaction."""

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, text

from engine.search.words import private, tag, words
from engine.store import Query, Store, upsert
from engine.store.tables import NOW
from engine.store.tables.chats import chats
from engine.store.tables.config import installation
from engine.store.tables.search import message_words
from engine.store.tables.sessions import messages, sessions

BATCH_MESSAGES = 100
BATCH_CHARACTERS = 50_000

COMMIT_LAG_SECONDS = 30
"""On PostgreSQL a message may be committed after one with a higher number, and so appear behind the index's end."""

PAGES_PER_MERGE = 100

# Rows of `installation`. A trigger adds the first.
_HOLDS_DELETED_WORDS = "search_holds_deleted_words"
_IS_MERGING = "search_is_merging"

_TEXTS = (messages.c.speaker, sessions.c.user_name, sessions.c.user_id, sessions.c.key, messages.c.text)
_NUMBERS = (
    select(messages.c.number, func.length(messages.c.text))
    .where(messages.c.number > bindparam("after"))
    .where(~exists().where(message_words.c.number == messages.c.number, message_words.c.number > bindparam("after")))
    .order_by(messages.c.number)
    .limit(BATCH_MESSAGES)
)
_ADD = Query(lambda conn: upsert(conn, message_words).values(indexed_at=NOW).on_conflict_do_nothing())
_LATEST = select(message_words.c.number).order_by(message_words.c.number.desc()).limit(1)
_ANY_LATER = select(messages.c.number).where(messages.c.number > bindparam("after")).limit(1)


def settled(conn: Connection) -> int:
    """The number up to which every message is indexed."""
    if conn.dialect.name == "sqlite":
        return conn.scalar(_LATEST) or 0
    return conn.scalar(_LATEST.where(message_words.c.indexed_at < NOW - COMMIT_LAG_SECONDS)) or 0


def where_to_go_on(conn: Connection) -> int | None:
    """The number after which messages may lack their words, or None if there are no later ones."""
    after = settled(conn)
    return after if conn.scalar(_ANY_LATER, {"after": after}) else None


def add_batch(conn: Connection, after: int) -> int | None:
    """Index the next messages. Gives the last one's number, or None if there were none."""
    if conn.dialect.name == "sqlite":
        after = settled(conn)  # SQLite gives the numbers of deleted messages out again.
    numbers, size = [], 0
    for number, length in conn.execute(_NUMBERS, {"after": after}).all():
        numbers.append(number)
        if (size := size + length) > BATCH_CHARACTERS:
            break
    if not numbers:
        return None
    query = select(messages.c.number, sessions.c.agent, sessions.c.channel, chats.c.owner, *_TEXTS)
    query = query.select_from(messages.join(sessions).outerjoin(chats))
    query = query.where(messages.c.number.in_(numbers)).order_by(messages.c.number)
    query = query.with_for_update(read=True, key_share=True, of=messages)
    rows = []
    for number, agent, channel, owner, *texts in conn.execute(query):
        if agent:
            found = [tag("agent", agent), tag("channel", channel), *words(" ".join(filter(None, texts)))]
        else:
            found = private(owner, words(texts[-1]))
        rows.append({"number": number, "words": " ".join(found)})
    _ADD.many(conn, rows)
    return int(numbers[-1])


async def erase_deleted_words(store: Store) -> None:
    """SQLite's index finds no deleted message, but keeps its words in the file until all its parts are merged."""
    more = await store.write(begin_merge)
    while more:
        more = await store.write(merge_more)


def begin_merge(conn: Connection) -> bool:
    """Tells whether there is a reason to merge, which may be that a restart cut the last merge short."""
    marks = installation.c.name.in_([_HOLDS_DELETED_WORDS, _IS_MERGING])
    if not conn.execute(delete(installation).where(marks)).rowcount or conn.dialect.name != "sqlite":
        return False  # A move or a restore may have brought the mark to PostgreSQL.
    conn.execute(insert(installation).values(name=_IS_MERGING, value=b""))
    _merge(conn, -PAGES_PER_MERGE)  # A negative number takes in every part.
    return True


def merge_more(conn: Connection) -> bool:
    """Merge a little more, and tell whether there is more still."""
    if _merge(conn, PAGES_PER_MERGE):
        return True
    conn.execute(delete(installation).where(installation.c.name == _IS_MERGING))
    return False


def _merge(conn: Connection, pages: int) -> bool:
    changes = select(func.total_changes())
    before: int = conn.execute(changes).scalar_one()
    conn.execute(text("INSERT INTO message_words_fts(message_words_fts, rank) VALUES ('merge', :n)"), {"n": pages})
    after: int = conn.execute(changes).scalar_one()
    return after - before > 1
