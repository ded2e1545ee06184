"""Why a message cannot be taken. The checks come in the order in which they decide."""

from sqlalchemy import bindparam

from engine.agents import Limits, Snapshot
from engine.base.text import tokens
from engine.errors import Conflict, Problem, TooLarge, TooMany
from engine.messages import Inbound, Origin
from engine.sessions.locked import Locked
from engine.sessions.work import Session
from engine.store.tables.sessions import messages
from engine.usage import Quota, Window, budgets, monthly_budgets

WAITING_CHARACTERS = 8_192

REPEATING = ("rate_limited", "queue_full", "budget_spent", "monthly_budget_spent", "choice_closed")
"""Refusals that come in runs. Only the first of a run gets a notice."""

_SENT = Window(messages.c.created_at, messages.c.sender == bindparam("sender"), messages.c.status != "refused")


def sender(origin: Origin, inbound: Inbound) -> str | None:
    """Whom the rate limit counts."""
    if origin.messages_per_minute is None:
        return None
    return origin.caller or f"{origin.channel}:{inbound.user_id or inbound.key}"


def find(locked: Locked, origin: Origin, inbound: Inbound, snapshot: Snapshot | None) -> Problem | None:
    if not snapshot:
        return Conflict("agent_not_published", f"The agent {origin.agent!r} has not been published yet.")
    session, limits = locked.session, snapshot.draft.limits
    refusal = _too_often(locked, origin, inbound) or _too_long(session, inbound, limits)
    if not refusal and origin.can_refuse:  # On a platform it is taken, and the person is told what was not read.
        refusal = _oversized(inbound, limits)
    if refusal or session.with_staff:
        return refusal
    return budget_spent(locked, origin) or _no_room(session, inbound, snapshot)


def _too_often(locked: Locked, origin: Origin, inbound: Inbound) -> Problem | None:
    """The sender's messages in other sessions count too."""
    if not (origin.messages_per_minute and (who := sender(origin, inbound))):
        return None
    message = "The limit is {limit} messages a minute."
    quota = Quota(f"sender:{who}", origin.messages_per_minute, 60, "rate_limited", message)
    return _SENT.refusal(locked.conn, quota, locked.now, sender=who)


def _too_long(session: Session, inbound: Inbound, limits: Limits) -> Problem | None:
    length = len(inbound.text)
    longest = min(WAITING_CHARACTERS, limits.message_characters) if session.reply_id else limits.message_characters
    if length <= longest:
        return None
    when = " while a reply is being written" if session.reply_id else ""
    return TooLarge("message_too_long", f"The text has {length:,} characters; the limit{when} is {longest:,}.")


def _oversized(inbound: Inbound, limits: Limits) -> Problem | None:
    if len(inbound.attachments) > limits.attachments:
        return TooLarge("too_many_attachments", f"A message may have {limits.attachments} attachments.")
    for each in inbound.attachments:
        if (each.size or 0) > limits.attachment_bytes:
            return TooLarge("attachment_too_large", f"{each.name!r} has over {limits.attachment_bytes:,} bytes.")
    return None


def budget_spent(locked: Locked, origin: Origin) -> Problem | None:
    conn, now = locked.conn, locked.now
    daily = budgets.refusal(conn, origin.budget, origin.daily_tokens, now)
    return daily or monthly_budgets.refusal(conn, origin.agent, locked.monthly_budget, now)


def _no_room(session: Session, inbound: Inbound, snapshot: Snapshot) -> Problem | None:
    """The refusal for a message that has no room in the queue, or else in the model's context."""
    if session.reply_id and session.waiting >= snapshot.draft.limits.waiting_messages:
        return TooMany("queue_full", f"{session.waiting} messages are already waiting.", retry_after=5)
    if not session.reply_id and tokens(inbound.text) > snapshot.room:
        message = f"The text has about {tokens(inbound.text):,} tokens; the model has room for {snapshot.room:,}."
        return TooLarge("context_too_small", message)
    return None
