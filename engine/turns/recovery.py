"""Taking over a turn whose process has gone."""

from sqlalchemy import Connection

from engine.sessions import Change, Ending, Held, Locked, endings, leases, spending, turns
from engine.sessions.leases import MOST_CRASHES
from engine.tools.toolbox import unknown_outcome
from engine.turns import conclusion, pauses


def reclaim(conn: Connection, held: Held) -> Change:
    """Mark the turn `interrupted` and carry on in a new one, with the same snapshot, reply id and spent limits."""
    session_id, fence = held
    locked = Locked.by_id(conn, session_id)
    if not (lapse := leases.lapse(locked, fence)):
        return locked.change
    work = turns.running_with_entries(locked)
    crashes = work.crashes + lapse.crashed
    if lapse.crashed:
        spending.count_lost_request(locked, work)
    cut_off = unknown_outcome("the server was restarted while it ran")
    if locked.session.stopping or work.kind == "compaction":
        conclusion.end(locked, work, Ending("stopped", cut_off=cut_off))
    elif crashes >= MOST_CRASHES:
        cause = f"Interrupted {crashes} times."
        conclusion.end(locked, work, Ending("failed", "turn_failed", cause, cut_off, withdraw=not work.progress.steps))
    else:
        endings.answer_open_calls(locked, work, cut_off)
        successor = turns.carry_on(locked, work, "interrupted", crashes)
        if work.snapshot.is_attended and not lapse.handed_on:
            pauses.pause(locked, successor, "interrupted")
    return locked.save()
