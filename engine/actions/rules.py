"""What the rule of the session's version lets an action do next. No action comes to run in any other way."""

from engine.actions import ledger, records
from engine.actions.records import Action, Status
from engine.agents import Rule
from engine.base.units import DAY
from engine.sessions import Locked

TO_CONFIRM_SECONDS = DAY
TO_APPROVE_SECONDS = 7 * DAY

NOT_ALLOWED = "The agent may no longer use this tool."
ANOTHER_PERSON = "The conversation is no longer known to be with the same person."
BLOCKED = "An earlier call of this tool has an unknown outcome, and this one could do the same thing twice."
NEEDS_CONFIRMATION = "The tool needs the person's confirmation by now."


def apply(locked: Locked, action: Action, *, may_ask: bool = False) -> None:
    """Give the action its next status. Only while its call is being stored can the contact be asked."""
    snapshot = locked.snapshot()
    ledger.lock(locked, action)
    ledger.strike(locked.conn, action)
    if not (snapshot and snapshot.draft.allows(action.source, action.tool)):
        return end(locked, action, "cancelled", NOT_ALLOWED)
    rule = snapshot.draft.rule(action.source, action.tool)
    if action.called_as in locked.session.unsure_tools:
        return end(locked, action, "failed", BLOCKED)
    if refusal := ledger.over_limit(locked, action, rule.limit):
        return end(locked, action, "failed", refusal)
    if rule.confirm and not action.confirmed_at:
        if not may_ask:
            return end(locked, action, "cancelled", NEEDS_CONFIRMATION)
        action.status, action.due_at = "confirming", locked.now + TO_CONFIRM_SECONDS
    elif not action.decided_at and (why := ledger.needs_approval(locked, action, rule.approve)):
        action.status, action.due_at, action.cause = "approving", locked.now + TO_APPROVE_SECONDS, why
    else:
        action.status, action.due_at = "running", locked.now
        ledger.enter(locked, action, rule)
        locked.change.action_may_run = True
    return records.save(locked.conn, action)


def of(locked: Locked, action: Action) -> Rule:
    snapshot = locked.snapshot()
    return snapshot.draft.rule(action.source, action.tool) if snapshot else Rule()


def end(locked: Locked, action: Action, status: Status, cause: str | None = None) -> None:
    """Give the action its last status. One that has had no effect no longer counts towards a limit."""
    action.status, action.cause = status, cause
    if status not in ("done", "unknown"):
        ledger.strike(locked.conn, action)
    if status == "unknown":
        locked.session.unsure_tools[action.called_as] = None
    records.save(locked.conn, action)
