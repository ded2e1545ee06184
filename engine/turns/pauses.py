"""A turn that waits for its person. It keeps the lock, and no process runs it, so it outlasts any restart."""

from typing import Any, Literal

from sqlalchemy import Connection, delete, insert, select

from engine.errors import Conflict
from engine.messages import Entry, Pause, Resumed, reply_text
from engine.sessions import Change, Ending, Locked, Work, turns
from engine.store.tables.sessions import pauses
from engine.tools.toolbox import NOT_RUN
from engine.turns import conclusion


class Asks(Exception):
    """The person must answer a question before this tool call can run."""

    def __init__(self, call_id: str, question: dict[str, Any]) -> None:
        self.call_id = call_id
        self.question = question


def find(conn: Connection, session_id: str) -> Pause | None:
    return conn.scalars(select(pauses.c.pause).where(pauses.c.session_id == session_id)).first()


def ask(conn: Connection, work: Work, asks: Asks) -> Change:
    locked = Locked.for_turn(conn, work)
    if locked.session.stopping:
        conclusion.end(locked, work, Ending("stopped"))
    else:
        pause(locked, work, "question", asks.call_id, asks.question)
    return locked.save()


def pause(
    locked: Locked,
    work: Work,
    reason: Literal["interrupted", "question"],
    call_id: str | None = None,
    question: dict[str, Any] | None = None,
) -> None:
    paused = Pause(work.reply_id, reason, reply_text(work.history, work.reply_id), call_id, question)
    turns.record(locked, work, "paused")
    locked.conn.execute(insert(pauses).values(session_id=work.session.id, pause=paused))
    locked.emit("pause", paused)
    locked.change.begun, locked.change.ended = None, work.reply_id


def resume(locked: Locked, call_id: str | None = None, instead: str | None = None) -> None:
    """Carry on, with the same snapshot, reply id and spent limits.

    A question is answered by naming its call. That then runs, unless the model is to get `instead` as its result.
    """
    paused = _lift(locked)
    if not paused or paused.call_id != call_id:
        raise Conflict("not_paused", "The turn is not waiting for this.")
    work = turns.running(locked)
    if instead is not None:
        locked.add_entry(Entry("tool", instead, work.reply_id, call_id=call_id, error=True, declined=True))
    locked.emit("resume", Resumed(work.reply_id))
    successor = turns.carry_on(locked, work, "resumed")
    successor.approved = paused if instead is None else None


def abandon(locked: Locked) -> None:
    """End a paused turn as stopped, if there is one."""
    if paused := _lift(locked):
        if paused.call_id:
            locked.add_entry(Entry("tool", NOT_RUN, paused.reply_id, call_id=paused.call_id, error=True, declined=True))
        conclusion.end(locked, turns.running_with_entries(locked), Ending("stopped"))


def _lift(locked: Locked) -> Pause | None:
    lifted = delete(pauses).where(pauses.c.session_id == locked.session.id).returning(pauses.c.pause)
    return locked.conn.scalars(lifted).first()
