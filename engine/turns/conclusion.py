"""Ending a turn. The reply, its outbox rows, the look at the queue and the unlock are one transaction."""

from sqlalchemy import Connection

from engine.actions import decisions
from engine.desk import failures
from engine.messages import Entry, since_last_step
from engine.sessions import Change, Details, Ending, Locked, Work, endings, turns


def finish(
    conn: Connection, work: Work, ending: Ending, step: Entry | None, details: Details | None = None, room: int = 0
) -> Change:
    """End the turn, unless appended messages that fit into `room` tokens supersede its last step."""
    locked = Locked.for_turn(conn, work)
    if step and room and work.appends and (appended := turns.fitting(locked, work, room)):
        locked.add_entry(Entry("superseded", step.text, work.reply_id))
        turns.take(locked, work, appended)
        turns.record(locked, work, "running")
    else:
        end(locked, work, ending, step, details)
    return locked.save()


def end(locked: Locked, work: Work, ending: Ending, step: Entry | None = None, details: Details | None = None) -> None:
    waiting = endings.answer(locked, work, ending, step, details)
    if work.kind == "reply":
        if ending.code or locked.session.failed_at:
            failures.after_turn(locked, work, ending.status)
        endings.mark_told(locked)
        if any(entry.presents and entry.presents.confirms for entry in since_last_step(work.history)):
            _cancel_unless_asked(locked, work.reply_id)
    endings.begin_next(locked, waiting)


def _cancel_unless_asked(locked: Locked, reply_id: str) -> None:
    if all(question.reply_id != reply_id for question in locked.session.questions or ()):
        decisions.cancel_unconfirmed(locked, "The turn ended before the person was asked.", reply_id)
