"""When neither the agent nor a person can answer now: a key event stays on the desk, with an address if one is left."""

from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection, bindparam, select

from engine.agents import HandoffSettings, Snapshot
from engine.base.text import opening
from engine.contacts import KeyEvent, identities, key_events
from engine.contacts.key_events import EVERY, IS_FOLLOW_UP, IS_UNRESOLVED, LONGEST_SUMMARY
from engine.desk import addresses, handoff_records
from engine.errors import Problem
from engine.messages import Inbound, Origin, built_in_channels
from engine.sessions import Locked, Session
from engine.store import Alert, Query, alerts
from engine.store.tables.contacts import key_events as table
from engine.store.tables.sessions import messages

Why = Literal["nobody_came", "outside_hours", "failed", "budget_spent"]

_IN_WORDS: dict[Why, str] = {
    "nobody_came": "Waited for a person, and nobody answered in time.",
    "outside_hours": "Asked for a person outside service hours.",
    "failed": "The agent could not answer.",
    "budget_spent": "Wrote after the budget was spent.",
}
ALERT_QUIET_SECONDS = 600
"""An outage leaves many follow-ups, and the team needs to hear of it once."""

_ASKING = ("follow_up", "nobody_came", "still_waiting", "address_saved")
"""The notices after which an address is expected."""

_UNRESOLVED = Query(EVERY.where(table.c.opened_in == bindparam("session"), IS_FOLLOW_UP, IS_UNRESOLVED))


class Taken(Struct, frozen=True):
    """What follows from an address in a message."""

    is_confirmed: bool = False
    """The contact is to be told that it was saved."""
    needs_answer: bool = True


def settings_of(snapshot: Snapshot | None) -> HandoffSettings | None:
    return snapshot.draft.handoff if snapshot else None


def leave(locked: Locked, why: Why, note: str = "") -> bool:
    """Leave a follow-up, and tell whether it is new. A later reason is added to the session's unresolved one."""
    conn, session = locked.conn, locked.session
    assert session.agent
    news, known = f"{_IN_WORDS[why]} {opening(note, LONGEST_SUMMARY)}".strip(), unresolved(conn, session.id)
    if known:
        reason = known.reason if why == "failed" else why
        key_events.change(conn, known.id, summary=_with_news(known.summary, news), reason=reason, status="open")
    else:
        contact, summary = identities.ensure(conn, session), news[:LONGEST_SUMMARY]
        fields = {"opened_in": session.id, "type": "follow-up", "summary": summary, "reason": why}
        key_events.add(conn, contact, session.agent, **fields)
    if why == "outside_hours" or (why != "nobody_came" and not (known and news in known.summary)):
        handoff_records.begin(locked, why, outcome="follow_up", settled_at=locked.now)
    if why != "failed" and not identities.is_trial(session):  # A failure raises its own alert.
        needs = "still needs" if known else "needs"
        text = f"A contact of {session.agent} on {session.channel} {needs} a follow-up. {_IN_WORDS[why]}"
        alert = Alert("follow_up", text, f"/desk/{session.id}", session.agent, session.channel, session.id)
        if why == "budget_spent":
            alerts.sound(conn, f"{why}:{session.agent}:{session.channel}", alert, ALERT_QUIET_SECONDS)
        else:
            alerts.sound(conn, f"follow_up:{session.id}", alert)
    return not known


def _with_news(summary: str, news: str) -> str:
    """Put the news first, where the desk's list shows it, and leave half of the room to the old summary."""
    news = news[: max(LONGEST_SUMMARY // 2, LONGEST_SUMMARY - len(summary) - 1)]
    return "\n".join([news, *(line for line in summary.splitlines() if line != news)])[:LONGEST_SUMMARY]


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


def after_late_answer(locked: Locked) -> None:
    """Resolve a failure's follow-up once the failed messages are answered, unless the contact has left an address."""
    follow_up = unresolved(locked.conn, locked.session.id)
    if follow_up and follow_up.reason == "failed" and not follow_up.reach_at:
        resolve(locked)


def take_address(locked: Locked, snapshot: Snapshot | None, inbound: Inbound) -> Taken:
    """Put a message's address on the session's follow-up.

    The message is answered all the same, unless it is the plain reply to a notice that asked for an address.
    """
    conn, session = locked.conn, locked.session
    if not settings_of(snapshot) or session.is_group or not (found := addresses.find(inbound.text)):
        return Taken()
    if not (follow_up := unresolved(conn, session.id)) or found.text == follow_up.reach_at:
        return Taken()
    reach_at, other = found.text, follow_up.reach_at
    if other and not found.is_offered and not other.isdecimal():  # A guess displaces only bare digits.
        reach_at, other = other, reach_at
    noted = {"summary": _with_other(follow_up.summary, other)} if other else {}
    key_events.change(conn, follow_up.id, reach_at=reach_at, **noted)
    was_asked = _was_asked(locked)
    is_plain = found.is_all and addresses.is_unmistakable(found.text) and not inbound.attachments
    # Nothing may enter the history in the middle of a turn.
    needs_answer = not (was_asked and is_plain) or bool(session.reply_id)
    return Taken(found.is_sure and reach_at == found.text and (was_asked or found.is_all), needs_answer)


def _with_other(summary: str, address: str) -> str:
    line = f"\nAlso gave: {address}"[: LONGEST_SUMMARY // 2]
    return summary if line in summary else summary[: LONGEST_SUMMARY - len(line)] + line


def _was_asked(locked: Locked) -> bool:
    """Whether neither the agent nor the staff have written since a notice asked for an address."""
    counts = messages.c.role.in_(("assistant", "staff")) | messages.c.reason.in_(_ASKING)
    latest = select(messages.c.role).where(messages.c.session_id == locked.session.id, counts)
    return bool(locked.conn.scalar(latest.order_by(messages.c.seq.desc()).limit(1)) == "notice")


def resolve(locked: Locked) -> None:
    while follow_up := unresolved(locked.conn, locked.session.id):
        key_events.change(locked.conn, follow_up.id, status="resolved")


def unresolved(conn: Connection, session_id: str) -> KeyEvent | None:
    return next((KeyEvent(*row) for row in _UNRESOLVED(conn, {"session": session_id})), None)
