"""Asking a person to choose, and telling a press. The open questions stand in the session's row, under its lock."""

import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import select

from engine.errors import Conflict
from engine.messages import Choice, ChoicesClosed, Inbound, Origin, Question
from engine.sessions import refusals
from engine.sessions.locked import Locked
from engine.store.tables.actions import actions
from engine.store.tables.sessions import messages, outbox

MOST_OPEN = 50
"""Beyond that, as in a large group, the oldest question closes."""
_CLOCK_TOLERANCE = 2
"""A platform gives the time of a message in whole seconds, by a clock of its own."""


class Press(NamedTuple):
    question: Question
    choice: Choice

    @property
    def is_yes(self) -> bool:
        return self.choice == self.question.choices[0]


def ask(locked: Locked, reply_id: str, labels: Sequence[str], *, confirms: bool) -> tuple[Choice, ...]:
    """Ask whom the reply answers. A confirmation stays open beside later questions; any other closes."""
    session, asked = locked.session, _whom(locked, reply_id) if locked.session.is_group else None
    close(locked, lambda each: each.asked == asked and not each.confirms)
    move_on(locked, asked)
    oldest = (session.questions or ())[: 1 - MOST_OPEN]
    close(locked, lambda each: each in oldest)
    choices = tuple(Choice(secrets.token_hex(8), label) for label in labels)
    # Where their messages or prompts wait, more will stand between the question and the person's answer.
    waits = session.waiting and any(not asked or each.sender in (asked, None) for each in locked.open_messages())
    question = Question(reply_id, choices, asked, confirms, is_latest=not waits)
    session.questions = (*(session.questions or ()), question)
    return choices


def press_in(locked: Locked, origin: Origin, inbound: Inbound) -> Press | None:
    """The valid press that this message is, if it is one."""
    theirs = (each for each in locked.session.questions or () if each.asked == presser(locked, origin, inbound))
    for question in theirs:
        for choice in question.choices:
            if inbound.choice == choice.id:
                return Press(question, choice)
        if inbound.choice is None and (choice_typed := _typed(question, inbound)):
            return Press(question, choice_typed) if _came_after(locked, origin, inbound, question) else None
    return None


def presser(locked: Locked, origin: Origin, inbound: Inbound) -> str | None:
    """In a group, a message without a user could be anyone's, so it answers no question."""
    if not locked.session.is_group:
        return None
    return (inbound.user_id and refusals.sender(origin, inbound)) or ""


def refusal() -> Conflict:
    return Conflict("choice_closed", "This choice is not open in this session, so nothing was done.")


def move_on(locked: Locked, asked: str | None = None) -> None:
    """Something else has been said, so what this person types next answers none of the questions so far."""
    if questions := locked.session.questions:
        locked.session.questions = tuple(replace(q, is_latest=False) if q.asked == asked else q for q in questions)


def close(locked: Locked, which: Callable[[Question], bool], pressed: str | None = None) -> None:
    questions = locked.session.questions or ()
    for question in filter(which, questions):
        locked.emit("choices_closed", ChoicesClosed(question.reply_id, pressed))
    locked.session.questions = tuple(each for each in questions if not which(each)) or None


def _typed(question: Question, inbound: Inbound) -> Choice | None:
    """A label comes before a number, since labels may be numbers themselves."""
    if not question.is_latest or inbound.attachments:
        return None
    text, choices = inbound.text.strip().casefold(), question.choices
    by_number = {str(number): choice for number, choice in enumerate(choices, 1) if inbound.sees_numbers}
    return (by_number | {choice.label.casefold(): choice for choice in choices}).get(text)


def _came_after(locked: Locked, origin: Origin, inbound: Inbound, question: Question) -> bool:
    """Whether the question had been delivered when this was written. A caller reads it as soon as it is stored."""
    session_id, reply_id = locked.session.id, question.reply_id
    if inbound.last_question not in (None, reply_id, *(choice.id for choice in question.choices)):
        return False
    if origin.can_refuse:
        delivered = select(messages.c.created_at).filter_by(session_id=session_id, id=reply_id)
    else:
        sent = outbox.c.status.in_(("sent", "unconfirmed"))
        delivered = select(outbox.c.due_at).filter_by(session_id=session_id, message_id=reply_id).where(sent)
    if (delivered_at := locked.conn.scalar(delivered.limit(1))) is None:
        return False
    return inbound.written_at is None or bool(inbound.written_at > delivered_at - _CLOCK_TOLERANCE)


def _whom(locked: Locked, reply_id: str) -> str:
    """The sender whose message the reply answers, or whose action's outcome it tells. Else who was answered last."""
    said = select(*messages.c["role", "sender", "cue"]).filter_by(session_id=locked.session.id)
    said = said.where(messages.c.status != "appended").order_by(messages.c.seq.desc())
    turn: str | None = reply_id
    while turn:
        given = locked.conn.execute(said.where(messages.c.reply_id == turn)).all()
        if senders := [each.sender for each in given if each.role == "user"]:
            return senders[0] or "nobody"
        told = actions.c.id.in_([each.cue.action for each in given if each.cue])
        turn = locked.conn.scalar(select(actions.c.reply_id).where(told, actions.c.reply_id != turn).limit(1))
    # A message that is answered again keeps its failed receipt.
    ended = messages.c.status.in_(("answered", "failed", "refused")), messages.c.reply_id.is_not(None)
    last = locked.conn.execute(said.where(messages.c.role == "user", *ended).limit(1)).first()
    return (last and last.sender) or "nobody"
