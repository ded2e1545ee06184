"""When neither the agent nor a person can answer now: a key event stays on the desk, with an address if one is left."""

import re
from typing import Literal

from sqlalchemy import Connection, bindparam

from engine import built_in_channels
from engine.contacts import identities, key_events
from engine.contacts.key_events import EVERY, IS_FOLLOW_UP, IS_UNRESOLVED, LONGEST_SUMMARY, KeyEvent
from engine.desk import alerts, records
from engine.desk.alerts import Alert
from engine.desk.settings import HandoffSettings
from engine.errors import Problem
from engine.messages import Origin
from engine.sessions.locked import Locked
from engine.sessions.work import Session
from engine.snapshots import Snapshot
from engine.store.query import Query
from engine.tables.contacts import key_events as table

Why = Literal["nobody_came", "outside_hours", "failed", "budget_spent"]

_IN_WORDS: dict[Why, str] = {
    "nobody_came": "Waited for a person, and nobody answered in time.",
    "outside_hours": "Asked for a person outside service hours.",
    "failed": "The agent could not answer.",
    "budget_spent": "Wrote after the budget was spent.",
}
_ALERT_QUIET_SECONDS = 600
"""An outage leaves many follow-ups, and the team needs to hear of it once."""

_EMAIL = re.compile(r"(?<![\w.%+'-])\w[\w.%+'-]{0,63}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b")
# Only with a country code or a leading zero, since most other numbers are orders or amounts.
_PHONE = re.compile(r"(?<![\w#/.-])\(?[+0]\d(?:[ ()/-]{0,2}\d){7,14}(?![\w-])")
_LONGEST_SEARCHED = 2000
_LONGEST_REMARK = 40
_CORRECTION_SECONDS = 300

_UNRESOLVED = Query(EVERY.where(table.c.opened_in == bindparam("session"), IS_FOLLOW_UP, IS_UNRESOLVED))


def settings_of(snapshot: Snapshot | None) -> HandoffSettings | None:
    return getattr(snapshot.draft, "handoff", None) if snapshot else None


def leave(locked: Locked, why: Why, note: str = "") -> bool:
    """Tells whether it is a new one. A session has at most one that is unresolved."""
    conn, session = locked.conn, locked.session
    assert session.agent
    if unresolved(conn, session.id):
        return False
    summary = f"{_IN_WORDS[why]} {note}".strip()[:LONGEST_SUMMARY]
    contact = identities.ensure(conn, session)
    key_events.add(conn, contact, session.agent, opened_in=session.id, type="follow-up", summary=summary, reason=why)
    if why != "nobody_came":
        records.begin(locked, why, outcome="follow_up", settled_at=locked.now)
    if not identities.is_trial(session):
        text = f"A contact of {session.agent} on {session.channel} needs a follow-up. {_IN_WORDS[why]}"
        alert = Alert("follow_up", text, f"/desk/{session.id}", session.agent, session.channel, session.id)
        if why in ("failed", "budget_spent"):
            alerts.sound(conn, f"{why}:{session.agent}:{session.channel}", alert, _ALERT_QUIET_SECONDS)
        else:
            alerts.sound(conn, f"follow_up:{session.id}", alert)
    return True


def promise(session: Session) -> list[str]:
    """The notices that tell of a follow-up. Nobody is asked for an address in front of a group."""
    return ["follow_up"] if session.is_group else ["follow_up", "leave_address"]


def covers(origin: Origin, snapshot: Snapshot | None, refusal: Problem | None) -> bool:
    """Whether a refused message is kept for the staff. A program with a key gets its error instead."""
    is_public = not built_in_channels.is_built_in(origin.channel)
    return bool(
        refusal and refusal.code in ("budget_spent", "monthly_budget_spent") and is_public and settings_of(snapshot)
    )


def after_failure(locked: Locked, snapshot: Snapshot | None, why: Literal["failed", "budget_spent"]) -> None:
    if settings_of(snapshot) and not locked.session.with_staff and leave(locked, why):
        locked.say("notice", " ".join(map(locked.notice, promise(locked.session))), reason="follow_up")


def take_address(locked: Locked, snapshot: Snapshot | None, text: str) -> bool:
    """Keep an address in a message for the session's follow-up. Tells whether the message says no more than that.

    It needs no model, since that may be what is missing.
    """
    if not settings_of(snapshot) or locked.session.is_group or len(text) > _LONGEST_SEARCHED:
        return False
    if not (found := _EMAIL.search(text) or _PHONE.search(text)) or not (
        follow_up := unresolved(locked.conn, locked.session.id)
    ):
        return False
    is_all = len(text) - len(found[0]) <= _LONGEST_REMARK and "?" not in text
    is_correction = is_all and found.re is _EMAIL and locked.now - follow_up.updated_at < _CORRECTION_SECONDS
    if follow_up.reach_at and (found[0] == follow_up.reach_at or not is_correction):
        return False  # It is meant for the agent, which may have asked for it to look up an order.
    key_events.change(locked.conn, follow_up.id, reach_at=found[0])
    return is_all and not locked.session.reply_id  # Nothing may enter the history in the middle of a turn.


def resolve(locked: Locked) -> None:
    while follow_up := unresolved(locked.conn, locked.session.id):
        key_events.change(locked.conn, follow_up.id, status="resolved")


def unresolved(conn: Connection, session_id: str) -> KeyEvent | None:
    return next((KeyEvent(*row) for row in _UNRESOLVED(conn, {"session": session_id})), None)
