"""What the agent did in a session: its turns, each with its tool calls, their results, and passages."""

from collections import defaultdict
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import Connection, select

from engine.messages import Call, Entry, Reference, calls_with_results
from engine.sessions.transcript import TurnRecord
from engine.store.tables.actions import actions
from engine.store.tables.sessions import history, messages, turns
from engine.tools.toolbox import is_unknown_outcome

_CARRIED_ON = ("interrupted", "resumed")


class LoggedPassage(Struct):
    reference: Reference
    title: str
    text: str | None = None
    """Null once its document has been changed or deleted."""


class LoggedAction(Struct):
    """As in `GET /api/actions`."""

    id: str
    status: str
    cause: str | None
    result: str | None
    decided_by: str | None


class LoggedCall(Struct, omit_defaults=True):
    id: str
    tool: str
    arguments: dict[str, Any]
    """As the tool got them, with its pins."""
    arguments_json: str
    """The same as text, for a reader that would round a long number."""
    result: str | None
    """As the model got it. Null until the call has ended."""
    error: bool
    unknown: bool
    """The call may have taken effect, or not."""
    action: LoggedAction | None = None
    """What has become of a call that a rule held. The model's `result` only says that it was held."""

    @classmethod
    def of(cls, call: Call, result: Entry | None, action: LoggedAction | None) -> "LoggedCall":
        arguments, text = call.shown_arguments, result.text if result else None
        error = bool(result and result.error)
        unknown = error and is_unknown_outcome(text or "")
        return cls(call.id, call.name, msgspec.json.decode(arguments), arguments, text, error, unknown, action)


class LoggedTurn(TurnRecord):
    number: int
    """It rises from turn to turn of a session."""
    message_id: str | None
    """The contact's last message before it began."""
    calls: list[LoggedCall]
    """In order. A turn that carries on from an interrupted or failed one has that one's calls too."""
    passages: list[LoggedPassage]
    """What the model was given of the documents, by the search before its reply or by a tool."""


class TurnLog(Struct, omit_defaults=True):
    turns: list[LoggedTurn]
    """Oldest first."""
    before: int | None = None
    """Pass it back for the page before this one. Absent on the first page."""


def page(conn: Connection, session_id: str, limit: int, before: int | None = None) -> TurnLog:
    """The passages come without their texts, which are in their documents."""
    asked = select(messages.c.id).filter_by(session_id=session_id, role="user")
    last_asked = asked.where(messages.c.seq <= turns.c.first_seq).order_by(messages.c.seq.desc()).limit(1)
    query = select(turns, last_asked.scalar_subquery().label("message_id")).where(turns.c.session_id == session_id)
    if before is not None:
        query = query.where(turns.c.fence < before)
    rows = conn.execute(query.order_by(turns.c.fence.desc()).limit(limit + 1)).all()
    if not (shown := rows[:limit][::-1]):
        return TurnLog([])
    entries = _entries(conn, session_id, min(row.first_seq for row in shown), shown[-1].fence)
    calls, passages = _calls_by_reply(entries, _actions(conn, session_id, entries)), _passages_by_reply(entries)
    withheld = _withheld_by_reply(entries)
    logged = []
    for row in shown:
        its = ([], []) if row.status in _CARRIED_ON else (calls[row.reply_id], passages[row.reply_id])
        record = TurnRecord.of(row)
        if row.status not in _CARRIED_ON:
            record.cause = " ".join(filter(None, (record.cause, *withheld[row.reply_id]))) or None
        logged.append(LoggedTurn(*astuple(record), row.fence, row.message_id, *its))  # type: ignore[call-arg]
    return TurnLog(logged, shown[0].fence if len(rows) > limit else None)


def _entries(conn: Connection, session_id: str, after: int, last_fence: int) -> list[Entry]:
    """The history from a place up to the end of the turn with this fence."""
    query = select(history.c.entry).where(history.c.session_id == session_id, history.c.seq > after)
    later = select(turns.c.first_seq).where(turns.c.session_id == session_id, turns.c.fence > last_fence)
    if (end := conn.scalar(later.order_by(turns.c.fence).limit(1))) is not None:
        query = query.where(history.c.seq <= end)
    return list(conn.scalars(query.order_by(history.c.seq)))


def _actions(conn: Connection, session_id: str, entries: list[Entry]) -> dict[tuple[int, str], LoggedAction]:
    """By their step and their call's id."""
    if not (steps := [entry.seq for entry in entries if any(call.held for call in entry.calls)]):
        return {}
    query = select(actions.c.step, actions.c.call_id, *actions.c[LoggedAction.__struct_fields__])
    rows = conn.execute(query.where(actions.c.session_id == session_id, actions.c.step.between(steps[0], steps[-1])))
    return {(step, call_id): LoggedAction(*rest) for step, call_id, *rest in rows}


def _calls_by_reply(entries: list[Entry], held: dict[tuple[int, str], LoggedAction]) -> dict[str, list[LoggedCall]]:
    calls: dict[str, list[LoggedCall]] = defaultdict(list)
    for step, call, result in calls_with_results(entries):
        calls[step.reply_id or ""].append(LoggedCall.of(call, result, held.get((step.seq, call.id))))
    return calls


def _withheld_by_reply(entries: list[Entry]) -> dict[str, list[str]]:
    withheld: dict[str, list[str]] = defaultdict(list)
    for reply_id, finding in dict.fromkeys((entry.reply_id, entry.withheld) for entry in entries):
        if finding:
            withheld[reply_id or ""].append(finding)
    return withheld


def _passages_by_reply(entries: list[Entry]) -> dict[str, list[LoggedPassage]]:
    passages: dict[str, list[LoggedPassage]] = defaultdict(list)
    for reply_id, reference in dict.fromkeys((entry.reply_id, each) for entry in entries for each in entry.passages):
        passages[reply_id or ""].append(LoggedPassage(reference, reference.document))
    return passages
