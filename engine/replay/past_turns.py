"""Reading a stored turn: what it started from, and what it did."""

import math
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, Row, Text, select, type_coerce

from engine.actions import records
from engine.agents import snapshots
from engine.base.text import shorten
from engine.contacts import attributes, identities, key_events
from engine.errors import Conflict, NotFound
from engine.knowledge import citations
from engine.messages import Call, Entry, Usage, Verification, reply_text
from engine.sessions import Session, entry_of, transcript
from engine.store.tables import contacts
from engine.store.tables.replay_shapes import HAND_OFF, NO_RECORDING, Recording, Scene, Side, Source, ToolUse
from engine.store.tables.sessions import history, messages, summaries, turns
from engine.turns.context import latest_within
from engine.verification import answers

_MOST_EARLIER = 2000
_SHOWN_RESULT_TOKENS = 700


class _Made(NamedTuple):
    call: Call
    result: Row[Any]
    action: records.Action | None


def past_turn(conn: Connection, session_id: str, message_id: str) -> tuple[Scene, Side | None]:
    """Read a turn by the id of its reply or of one of its messages. A message that got no turn has no `Side`."""
    session = transcript.session(conn, session_id)
    said = select(messages).filter_by(session_id=session_id).where(messages.c.role.in_(("user", "prompt")))
    said = said.order_by(messages.c.seq)
    message = conn.execute(said.filter_by(id=message_id)).first()
    reply_id = _reply_to(conn, message) if message else message_id
    if turn := _turn(conn, session_id, reply_id):
        if turn.status == "running":
            raise Conflict("turn_running", "This turn has not ended yet.")
        own = _own(conn, turn)
        # What a provider has refused is no longer in the history.
        asked = _input([row.entry for row in own])
        asked = asked or [entry_of(row) for row in conn.execute(said.filter_by(reply_id=reply_id))]
        scene = _scene(conn, session, asked, turn.first_seq, turn.started_at, turn.snapshot_id)
        scene.recordings = [
            recording
            for made in _calls(conn, own)
            if not (made.call.name == HAND_OFF and turn.status == "with_staff") and (recording := _recording(made))
        ]
        return scene, _side(conn, turn, own)
    if not message:
        raise NotFound("not_found", "This session has no such reply, and no such message of the contact.")
    return _scene(conn, session, [entry_of(message)], message.seq, message.created_at, None), None


def all_turns(conn: Connection, session_id: str) -> Side:
    """What a replay's session did, as one: its turn, and those that a confirmation or an approval brought."""
    rows = conn.execute(select(turns).filter_by(session_id=session_id).order_by(turns.c.fence))
    latest = {row.reply_id: row for row in rows}.values()
    if not (sides := [_side(conn, turn, _own(conn, turn), is_replay=True) for turn in latest]):
        raise NotFound("not_found", "There is no such session.")
    prompt, completion = (sum(getattr(each.usage, n) for each in sides) for n in ("prompt_tokens", "completion_tokens"))
    return replace(
        next((each for each in sides if each.status != "answered"), sides[-1]),
        text="\n\n".join(each.text for each in sides if each.text),
        calls=[use for each in sides for use in each.calls],
        cites=[source for each in sides for source in each.cites],
        handed_off=any(each.handed_off for each in sides),
        usage=Usage(prompt, completion, prompt + completion),
        cost=sum(each.cost for each in sides),
        seconds=sum(each.seconds for each in sides),
    )


def _input(own: list[Entry]) -> list[Entry]:
    """A prompt after the first step reports on the turn's own call, and the draft's call brings one of its own."""
    first_step = next((entry.seq for entry in own if entry.role == "assistant"), math.inf)
    given = (entry for entry in own if entry.role == "user" or (entry.role == "prompt" and entry.seq < first_step))
    return [replace(entry, facts={}, passages=()) for entry in given]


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


def _calls(conn: Connection, own: list[Row[Any]]) -> list[_Made]:
    """A turn's tool calls. They are answered in order."""
    calls = ((row, call) for row in own for call in row.entry.calls)
    found = []
    for (step, call), result in zip(calls, (row for row in own if row.entry.role == "tool"), strict=False):
        of_step = records.of_step(conn, step.session_id, step.seq) if call.held else ()
        found.append(_Made(call, result, next((each for each in of_step if each.call_id == call.id), None)))
    return found


def _recording(made: _Made) -> Recording | None:
    """A held call has one only if its action ran, however much later."""
    call, row, action = made
    recorded = partial(Recording, call.name, msgspec.json.decode(call.arguments))
    if call.held:
        return recorded(action.result, action.status != "done") if action and action.result is not None else None
    if isinstance(data := _data(row), dict) and "answer" in data:
        return recorded(answers.without_remark(row.entry.text), answer=data["answer"])
    return recorded(row.entry.text, row.entry.error)


def _data(row: Row[Any]) -> Any:
    return row.whole["data"] if row.whole else None


def _side(conn: Connection, turn: Row[Any], own: list[Row[Any]], *, is_replay: bool = False) -> Side:
    uses = [_use(made, is_replay=is_replay) for made in _calls(conn, own)]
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


def _use(made: _Made, *, is_replay: bool) -> ToolUse:
    call, row, action = made
    data, text = _data(row), row.entry.text
    outcome: Any = isinstance(data, dict) and data.get("replayed")
    outcome = outcome or ("failed" if row.entry.error else "held" if call.held else "ran")
    if action and action.result is not None:
        text, outcome = action.result, "ran" if action.status == "done" else "failed"
        if is_replay:
            outcome = "diverged" if text == NO_RECORDING else "recorded"
    use = ToolUse(call.name, call.arguments, shorten(text, _SHOWN_RESULT_TOKENS), outcome)
    if action:
        use.action, use.asked_approval = action.status, action.status == "approving" or bool(action.decided_at)
        use.asked_confirmation = bool(row.entry.presents and row.entry.presents.confirms)
    return use


def _scene(
    conn: Connection, session: Session, asked: list[Entry], first_seq: int, began: float, snapshot_id: str | None
) -> Scene:
    scene = Scene(asked, language=session.language, is_group=session.is_group, verified_user=session.vouched_user)
    scene.verification = _verification(conn, session, first_seq, began)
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


def _verification(conn: Connection, session: Session, first_seq: int, began: float) -> Verification | None:
    """The session has only its latest, and each stands beside the result that made it."""
    if (found := session.verification) and found.verified_at >= began:
        query = select(history).where(history.c.session_id == session.id, history.c.seq <= first_seq)
        query = query.where(type_coerce(history.c.whole, Text).contains('"verification":{')).order_by(history.c.seq)
        stored = map(_data, conn.execute(query))
        earlier = [data["verification"] for data in stored if isinstance(data, dict) and "verification" in data]
        found = msgspec.convert(earlier[-1], Verification) if earlier else None
    return found if found and began < found.until else None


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
