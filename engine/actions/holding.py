"""Storing a model's call as an action. The same transaction stores the call's result, which is never rewritten."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from engine.actions import arguments, confirmation, decisions, news, records, rules
from engine.actions.records import Action
from engine.base.ids import new_id
from engine.messages import Cue, Presentation, unanswered_calls
from engine.sessions import Locked, Work
from engine.tools import Result, Tool
from engine.tools.toolbox import not_run

MOST_OPEN = 20
LONGEST_QUESTION = 3_000
"""A question is never cut, since the contact must see all that they confirm."""

_HELD = {
    "confirming": "Held, and not run yet. The server asks the person to confirm it. Only their choice there does that, "
    "whatever they write to you. You will be told the outcome.",
    "approving": "Held, and not run yet. The staff must approve it, and a notice below your reply tells the person so. "
    "You will be told the outcome.",
}
_ABOUT_TO_RUN = "Held. It runs by itself now, and you will be told the outcome."
_REPLACES = " It replaces your earlier call of this tool, which the person had not confirmed."


class HeldCall(NamedTuple):
    tool: Tool
    arguments: dict[str, Any]
    """With the pins."""
    identity: Mapping[str, Any]
    """The verified values on which the call rests."""
    customer: str | None
    """The ledger's key for those of them by which limits count."""


def hold(work: Work, held: HeldCall, locked: Locked) -> Result:
    conn, action = locked.conn, _new_action(locked, work, held)
    if decoy := arguments.decoy(action.own_arguments, held.tool.parameters.get("properties") or ()):
        return not_run(f"The tool has no argument named {decoy!r}.")
    still_open = records.open_in(conn, action.session_id)
    waiting = [each for each in still_open if each.status != "confirming"]
    for earlier in (*waiting, *records.of_step(conn, action.session_id, action.step)):
        if _call(earlier) == _call(action):
            return _result(earlier)
    of_its_tool = (each for each in still_open if _call(each)[:2] == _call(action)[:2])
    replaced = [each for each in of_its_tool if each.status == "confirming" and each.reply_id != action.reply_id]
    if len(still_open) - len(replaced) >= MOST_OPEN:
        return not_run(f"{MOST_OPEN} actions are open in this conversation already.")
    # Each outcome may begin a turn with fresh limits, so a model that always calls again would never come to an end.
    if records.count_since_last_asked(conn, action.session_id) >= work.snapshot.draft.limits.tool_calls:
        return not_run("Too many calls have followed one another. Wait for the person's next message.")
    if len(question := _question(locked, work, action)) > LONGEST_QUESTION:
        return not_run("The arguments are too long to be shown to the person for confirmation. Shorten them.")
    decisions.drop(locked, replaced, "cancelled", "A later call of the tool has replaced it.")
    action.question = question or None
    records.add(conn, action)
    rules.apply(locked, action, may_ask=True)
    news.call_team(locked, action)
    return _result(action, _REPLACES if replaced else "")


def _new_action(locked: Locked, work: Work, held: HeldCall) -> Action:
    tool, call = held.tool, unanswered_calls(work.history)[0]
    step = next(entry for entry in reversed(work.history) if entry.calls)
    own = tool.pins.without_pins(held.arguments) if tool.pins else held.arguments
    about = (tool.source, tool.name, call.name, held.arguments, own, dict(held.identity))
    when = work.reply_id, step.seq, locked.now
    return Action(new_id("act"), locked.session.id, *about, held.customer, *when, call_id=call.id)


def _call(action: Action) -> tuple[str, str, dict[str, Any]]:
    return action.source, action.tool, action.arguments


def _question(locked: Locked, work: Work, action: Action) -> str:
    snapshot = locked.snapshot() or work.snapshot
    if not (confirm := snapshot.draft.rule(action.source, action.tool).confirm):
        return ""
    general = snapshot.notice("confirm", locked.session.language)
    return confirmation.question(action, confirm if isinstance(confirm, str) else None, general)


def _result(action: Action, remark: str = "") -> Result:
    if action.status == "confirming":
        question = Presentation(action.question or "", confirms=True)
        return Result(_HELD["confirming"] + remark, presents=question, cue=Cue(action=action.id))
    if action.status == "approving":
        return Result(_HELD["approving"] + remark, cue=news.cue_for(action))
    if action.status == "running" or action.started:
        return Result(_ABOUT_TO_RUN + remark, cue=Cue(awaits_outcome=True))
    return not_run(f"{action.cause}{remark}")
