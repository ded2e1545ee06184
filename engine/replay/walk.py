"""Answering a replayed turn's confirmations and approvals as its case says, by the transactions that people use."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from engine.actions import decisions, records
from engine.desk import intake
from engine.messages import Inbound, Origin
from engine.sessions import Change, Locked, Session, questions, transcript

MOST_TURNS = 10
"""A model may call the tool anew after each outcome."""

Step = Literal["wait", "confirm", "decide", "end"]


class Answers(Struct, frozen=True):
    """None leaves the action waiting."""

    confirms: bool | None = None
    approves: bool | None = None


def next_step(conn: Connection, session_id: str, answers: Answers) -> Step:
    before = transcript.session(conn, session_id)
    statuses = {each.status for each in records.open_in(conn, session_id)}
    session = transcript.session(conn, session_id)  # An action that has just ended has begun a turn.
    if before.reply_id or session.fence != before.fence or "running" in statuses:
        return "wait"
    if session.fence >= MOST_TURNS:
        return "end"
    if answers.confirms is not None and any(each.confirms for each in session.questions or ()):
        return "confirm"
    return "decide" if answers.approves is not None and "approving" in statuses else "end"


def take_step(conn: Connection, session_id: str, answers: Answers) -> Change:
    locked = Locked.by_id(conn, session_id)
    match next_step(conn, session_id, answers):
        case "confirm":
            return _press(locked, yes=bool(answers.confirms))
        case "decide":
            action = next(each for each in records.open_in(conn, session_id) if each.status == "approving")
            if answers.approves:
                return decisions.approve(conn, action.id, "the case", _origin)
            return decisions.decline(conn, action.id, "the case", None, _origin)
    return locked.change


def _press(locked: Locked, *, yes: bool) -> Change:
    session, origin = locked.session, _origin(locked.conn, locked.session)
    question = next(each for each in session.questions or () if each.confirms)
    press = Inbound(session.key, "", is_group=session.is_group, choice=question.choices[0 if yes else 1].id)
    presser = questions.presser(locked, origin, press)  # A replayed group has no senders to tell apart.
    session.questions = tuple(replace(each, asked=presser) for each in session.questions or ())
    return intake.accept(locked, origin, press)


def _origin(_: Connection, session: Session) -> Origin:
    assert session.agent
    return Origin(session.agent, session.channel, can_refuse=True)
