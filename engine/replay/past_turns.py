"""Reading a stored turn: what it started from, and what it did."""

from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, Row, select

from engine.agents import snapshots
from engine.base.text import shorten
from engine.contacts import attributes, identities, key_events
from engine.errors import Conflict, NotFound
from engine.knowledge import citations
from engine.messages import Call, Entry, Usage, reply_text
from engine.sessions import Session, entry_of, transcript
from engine.store.tables import contacts
from engine.store.tables.replay_shapes import HAND_OFF, Recording, Scene, Side, Source, ToolUse
from engine.store.tables.sessions import history, messages, summaries, turns
from engine.turns.context import latest_within

_MOST_EARLIER = 2000
_SHOWN_RESULT_TOKENS = 700


def past_turn(conn: Connection, session_id: str, message_id: str) -> tuple[Scene, Side | None]:
    """Read a turn by the id of its reply or of one of its messages. A message that got no turn has no `Side`."""
    session = transcript.session(conn, session_id)
    said = select(messages).filter_by(session_id=session_id, role="user").order_by(messages.c.seq)
    message = conn.execute(said.filter_by(id=message_id)).first()
    reply_id = _reply_to(conn, message) if message else message_id
    if turn := _turn(conn, session_id, reply_id):
        if turn.status == "running":
            raise Conflict("turn_running", "This turn has not ended yet.")
        own = _own(conn, turn)
        # What a provider has refused is no longer in the history.
        asked = [replace(row.entry, facts={}, passages=()) for row in own if row.entry.role == "user"]
        asked = asked or [entry_of(row) for row in conn.execute(said.filter_by(reply_id=reply_id))]
        scene = _scene(conn, session, asked, turn.first_seq, turn.started_at, turn.snapshot_id)
        scene.recordings = [
            Recording(call.name, msgspec.json.decode(call.arguments), row.entry.text, row.entry.error)
            for call, row in _calls(own)
            if not (call.name == HAND_OFF and turn.status == "with_staff")
        ]
        return scene, _side(conn, turn, own)
    if not message:
        raise NotFound("not_found", "This session has no such reply, and no such message of the contact.")
    return _scene(conn, session, [entry_of(message)], message.seq, message.created_at, None), None


def ended_turn(conn: Connection, session_id: str) -> Side | None:
    """A session's last turn, or None while it runs."""
    turn = conn.execute(select(turns).filter_by(session_id=session_id).order_by(turns.c.fence.desc()).limit(1)).first()
    if not turn:
        raise NotFound("not_found", "There is no such session.")
    return None if turn.status == "running" else _side(conn, turn, _own(conn, turn))


def _reply_to(conn: Connection, message: Row[Any]) -> str | None:
    """A handoff takes the reply's id off the receipt, and only the history still has it."""
    if message.status != "with_staff":
        reply_id: str | None = message.reply_id
        return reply_id
    later = select(history.c.entry).where(history.c.session_id == message.session_id, history.c.seq > message.seq)
    entries = conn.scalars(later.order_by(history.c.seq).limit(_MOST_EARLIER)).all()
    return next((entry.reply_id for entry in entries if (entry.role, entry.text) == ("user", message.text)), None)


def _turn(conn: Connection, session_id: str, reply_id: str | None) -> Row[Any] | None:
    """The reply's last row in `turns`. After a crash there are several, and the last holds the sums."""
    query = select(turns).filter_by(session_id=session_id, reply_id=reply_id, kind="reply")
    return conn.execute(query.order_by(turns.c.fence.desc()).limit(1)).first()


def _own(conn: Connection, turn: Row[Any]) -> list[Row[Any]]:
    later = select(turns.c.first_seq).where(turns.c.session_id == turn.session_id, turns.c.fence > turn.fence)
    query = select(history).where(history.c.session_id == turn.session_id, history.c.seq > turn.first_seq)
    if (end := conn.scalar(later.order_by(turns.c.fence).limit(1))) is not None:
        query = query.where(history.c.seq <= end)
    rows = conn.execute(query.order_by(history.c.seq))
    return [row for row in rows if row.entry.reply_id == turn.reply_id and row.entry.role != "superseded"]


def _calls(own: list[Row[Any]]) -> list[tuple[Call, Row[Any]]]:
    """A turn's tool calls, each with the row of its result. They are answered in order."""
    calls = (call for row in own for call in row.entry.calls)
    return list(zip(calls, (row for row in own if row.entry.role == "tool"), strict=False))


def _data(row: Row[Any]) -> Any:
    return row.whole["data"] if row.whole else None


def _side(conn: Connection, turn: Row[Any], own: list[Row[Any]]) -> Side:
    uses = [_use(call, row) for call, row in _calls(own)]
    written = reply_text([row.entry for row in own], turn.reply_id)
    shown = select(messages.c.text).filter_by(session_id=turn.session_id, id=turn.reply_id)
    # Release 0.1.0 stored all that a tool had found with its result.
    found = ((row.entry.role, each) for row in own for each in citations.stored(_data(row)))
    marked = citations.marks(written)
    cited = {each.number: each for role, each in found if role == "assistant" or each.number in marked}.values()
    return Side(
        status=turn.status,
        text=conn.scalar(shown.where(messages.c.seq > turn.first_seq).limit(1)) or written,
        cause=turn.cause,
        version=turn.version,
        calls=uses,
        cites=[Source(each.document, each.title, each.link) for each in cited],
        handed_off=any(use.tool == HAND_OFF and use.outcome != "failed" for use in uses),
        usage=Usage(turn.prompt_tokens, turn.completion_tokens, turn.prompt_tokens + turn.completion_tokens),
        cost=turn.cost,
        seconds=turn.seconds,
    )


def _use(call: Call, row: Row[Any]) -> ToolUse:
    data = _data(row)
    outcome: Any = isinstance(data, dict) and data.get("replayed")
    outcome = outcome or ("failed" if row.entry.error else "ran")
    return ToolUse(call.name, call.arguments, shorten(row.entry.text, _SHOWN_RESULT_TOKENS), outcome)


def _scene(
    conn: Connection, session: Session, asked: list[Entry], first_seq: int, began: float, snapshot_id: str | None
) -> Scene:
    scene = Scene(asked, language=session.language, is_group=session.is_group, verified_user=session.verified_user)
    snapshot = snapshots.load(conn, snapshot_id) if snapshot_id else None
    if not snapshot or snapshot.body.remembers:
        # Only the latest summary is kept. One that reaches past this turn would give away what came later.
        cursor = session.cursor if session.cursor <= first_seq else 0
        if cursor:
            scene.summary = conn.scalar(select(summaries.c.text).filter_by(session_id=session.id)) or ""
        rows = _earlier(conn, session.id, cursor, first_seq)
        finished = [list(turn) for _, turn in groupby((row.entry for row in rows), lambda e: e.reply_id or e.seq)]
        kept = latest_within(finished, snapshot.room) if snapshot else finished
        scene.earlier = [entry for turn in kept for entry in turn]
        places = {entry.seq for entry in scene.earlier}
        scene.data = {row.seq: data for row in rows if row.seq in places and (data := _data(row))}
    if session.agent and not session.is_group and (contact := identities.find(conn, session)):
        scene.verified_user = scene.verified_user or identities.site_user(conn, contact, session.agent)
        _add_contact(conn, scene, contact, session.agent, began)
    return scene


def _earlier(conn: Connection, session_id: str, after: int, last: int) -> list[Row[Any]]:
    query = select(history).where(history.c.session_id == session_id, history.c.seq > after, history.c.seq <= last)
    rows = list(conn.execute(query.order_by(history.c.seq.desc()).limit(_MOST_EARLIER)))
    if len(rows) == _MOST_EARLIER:
        while rows and rows[-1].entry.role != "user":  # No result without its call.
            rows.pop()
    return [row for row in reversed(rows) if row.entry.role != "superseded"]


def _add_contact(conn: Connection, scene: Scene, contact: str, agent: str, began: float) -> None:
    """Add today's facts about the contact, less what the agent has noted since. Earlier values are not kept."""
    scene.attributes = {
        name: (each.value, each.verified)
        for name, each in attributes.stored(conn, contact).items()
        if each.verified or each.updated_at < began
    }
    table = contacts.key_events
    was_open = (table.c.created_at < began) & (key_events.IS_UNRESOLVED | (table.c.updated_at >= began))
    events = key_events.where(conn, table.c.contact_id == contact, table.c.agent == agent, was_open, limit=20)
    shown = ("type", "summary", "priority", "verified")
    scene.key_events = [{name: getattr(event, name) for name in shown} for event in reversed(events)]
