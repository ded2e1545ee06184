"""What people and time decide about an action that waits: a press, an approval, a takeover, an expiry."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from engine.actions import ledger, news, records, rules
from engine.actions.records import Action, Status
from engine.errors import Conflict
from engine.messages import Origin
from engine.sessions import Change, Locked, OriginOf, questions


def can_be_confirmed(locked: Locked, reply_id: str) -> bool:
    """Whether the question still has an action. Its time may have run out since the last sweep."""
    return any(each.due_at > locked.now for each in records.confirming_in(locked.conn, locked.session.id, reply_id))


def answer(locked: Locked, reply_id: str, origin: Origin, *, yes: bool) -> None:
    """The contact has pressed a choice of this reply's confirmation, and a turn has that press."""
    asked = records.confirming_in(locked.conn, locked.session.id, reply_id)
    ledger.lock(locked, *asked)
    for action in asked:
        if yes:
            action.confirmed_at = locked.now
            rules.apply(locked, action)
        else:
            rules.end(locked, action, "declined")
        news.tell(locked, action, origin)


def approve(conn: Connection, action_id: str, by: str, origin_of: OriginOf) -> Change:
    locked, action = _to_decide(conn, action_id, by)
    rules.apply(locked, action)
    news.tell(locked, action, origin_of(conn, locked.session))
    return locked.save()


def decline(conn: Connection, action_id: str, by: str, reason: str | None, origin_of: OriginOf) -> Change:
    locked, action = _to_decide(conn, action_id, by)
    rules.end(locked, action, "declined", reason)
    news.tell(locked, action, origin_of(conn, locked.session))
    return locked.save()


def cancel_unconfirmed(locked: Locked, cause: str, reply_id: str | None = None) -> None:
    """Cancel what the contact has not confirmed, of one reply or of all. No turn may be running."""
    for action in drop(locked, records.confirming_in(locked.conn, locked.session.id, reply_id), "cancelled", cause):
        news.note(locked, action)


def cancel_of_others(locked: Locked, is_theirs: Callable[[Mapping[str, Any]], bool]) -> Sequence[Action]:
    """Cancel the waiting actions whose identity is not the person's who is now verified. The caller tells the model."""
    waiting = (each for each in records.open_in(locked.conn, locked.session.id) if each.status != "running")
    return drop(locked, [each for each in waiting if not is_theirs(each.identity)], "cancelled", rules.ANOTHER_PERSON)


def drop(locked: Locked, unconfirmed: Sequence[Action], status: Status, cause: str | None) -> Sequence[Action]:
    """End these actions, and close each question that is left without one."""
    for action in unconfirmed:
        rules.end(locked, action, status, cause)
    if unconfirmed:
        close_idle_questions(locked)
    return unconfirmed


def close_idle_questions(locked: Locked) -> None:
    left = {each.reply_id for each in records.confirming_in(locked.conn, locked.session.id)}
    questions.close(locked, lambda question: question.confirms and question.reply_id not in left)


def end_overdue(conn: Connection, session_id: str, origin_of: OriginOf) -> Change:
    """End the session's waiting actions that have expired, or whose tool is no longer allowed."""
    locked = Locked.by_id(conn, session_id)
    snapshot, has_changed = locked.snapshot(), False
    for action in records.open_in(conn, session_id):
        is_allowed = snapshot and snapshot.draft.allows(action.source, action.tool)
        if action.status == "running" or (is_allowed and action.due_at > locked.now):
            continue
        status: Status = "expired" if is_allowed else "cancelled"
        cause, has_changed = None if is_allowed else rules.NOT_ALLOWED, True
        if action.status == "approving":
            rules.end(locked, action, status, cause)
            news.tell(locked, action, origin_of(conn, locked.session))
        elif locked.session.reply_id:  # The history takes no note during a turn, so a later sweep does this.
            action.due_at = min(action.due_at, locked.now)
            records.save(conn, action)
        else:
            drop(locked, [action], status, cause)
            news.note(locked, action)
    return locked.save() if has_changed else locked.change


def _to_decide(conn: Connection, action_id: str, by: str) -> tuple[Locked, Action]:
    locked = Locked.by_id(conn, records.get(conn, action_id).session_id)
    action = records.get(conn, action_id)
    if action.status != "approving" or action.due_at <= locked.now:
        status = "expired" if action.status == "approving" else action.status
        who = f" {action.decided_by} has decided on it." if action.decided_by else ""
        raise Conflict("not_approving", f"This action does not wait for approval: it is {status}.{who}")
    action.decided_at, action.decided_by = locked.now, by
    return locked, action
