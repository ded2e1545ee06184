"""Ending a turn. The reply, its outbox rows, the look at the queue and the unlock are one transaction."""

from sqlalchemy import Connection

from engine.desk import failures
from engine.messages import Entry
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
    endings.begin_next(locked, waiting)
