"""Actions that come back from a backup or an archive. They may have run since, and must not run again."""

from sqlalchemy import Connection

from engine.actions import decisions, ledger, news, records, rules
from engine.actions.records import OPEN, Action
from engine.sessions import Locked

NOT_KNOWN = "The server was restored from a backup, and it may have run since that was made."
ARCHIVED = "The conversation was archived."


def catch_up(conn: Connection, action_id: str, later: Action | None) -> Action:
    """Make an action of a backup what it has become since. `later` is None if that is not known."""
    was = records.get(conn, action_id)
    locked, action = Locked.by_id(conn, was.session_id), later or was
    is_lost = not later or (later.status == "running" and later.started)
    contact_waits = is_lost and action.status != "confirming"
    if not is_lost and action.status == was.status:
        return action
    if is_lost:
        ledger.enter(locked, action, rules.of(locked, action))
        rules.end(locked, action, "unknown", NOT_KNOWN)
    elif action.status in OPEN:
        records.save(conn, action)
    else:
        rules.end(locked, action, action.status, action.cause)
    decisions.close_idle_questions(locked)
    if contact_waits or locked.session.reply_id:
        news.tell(locked, action, None)
    elif action.status not in ("confirming", "running"):
        news.call_team(locked, action)
        news.note(locked, action)
    locked.save()
    return action


def from_archive(conn: Connection, session_id: str) -> None:
    """An archive holds no open action but unconfirmed ones."""
    if records.confirming_in(conn, session_id):
        locked = Locked.by_id(conn, session_id)
        decisions.cancel_unconfirmed(locked, ARCHIVED)
        locked.save()
