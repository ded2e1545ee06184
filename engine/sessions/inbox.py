"""Taking a message in. One transaction decides: duplicate, lock winner, cap, queue length."""

from sqlalchemy import Connection, bindparam, func, select

from engine import agents, budgets
from engine.errors import Conflict, Problem, TooLarge, TooMany
from engine.history import Entry
from engine.ids import digest, new_id
from engine.messages import Inbound, Message, Origin, Receipt
from engine.sessions import transcript, turns
from engine.sessions.locked import Locked, Open
from engine.sessions.work import Change, Session
from engine.snapshots import Snapshot
from engine.store.query import Query
from engine.tables.sessions import messages
from engine.text import tokens

WAITING_CHARACTERS = 8_192

_REPEATING = ("rate_limited", "queue_full", "budget_spent")
"""Refusals that come in runs. Only the first of a run gets a notice."""

_SEEN = Query(
    select(messages.c.session_id, messages.c.seq, messages.c.fingerprint, messages.c.first_event).where(
        messages.c.dedupe == bindparam("dedupe")
    )
)
_RECENT = Query(
    select(func.count(), func.min(messages.c.created_at)).where(
        messages.c.sender == bindparam("sender"),
        messages.c.created_at > bindparam("since"),
        messages.c.status != "refused",
    )
)


def receive(conn: Connection, origin: Origin, inbound: Inbound) -> Change:
    """The entry for channels. It has no way to name a snapshot, so it runs the live one."""
    return accept(open_session(conn, origin, inbound), origin, inbound)


def open_session(conn: Connection, origin: Origin, inbound: Inbound) -> Locked:
    if locked := Locked.by_key(conn, origin.agent, origin.channel, inbound.key):
        return locked
    agents.require(conn, origin.agent)
    user_id = None if inbound.is_group else inbound.user_id
    session = Session(new_id("ses"), origin.agent, origin.channel, inbound.key, user_id, is_group=inbound.is_group)
    locked = Locked.create(conn, session)
    if locked.session.id == session.id:
        for role, text in inbound.earlier:
            locked.add_entry(Entry(role, text))
    return locked


def accept(locked: Locked, origin: Origin, inbound: Inbound) -> Change:
    session = locked.session
    dedupe = digest(f"{origin.channel}\n{inbound.dedupe}")[:32] if inbound.dedupe else None
    if dedupe and (duplicate := _duplicate(locked, dedupe, inbound)):
        return duplicate
    if origin.can_refuse and inbound.user_id not in (None, session.user_id):
        raise Conflict("user_mismatch", "This session belongs to another user. Its first message fixed that.")

    snapshot = locked.snapshot()
    sender = _sender(origin, inbound)
    refusal = _refusal(locked, origin, inbound, snapshot, sender)
    if refusal and origin.can_refuse:
        raise refusal
    receipt = _receipt(locked, snapshot, refusal)

    session.language = inbound.language or session.language
    session.address = inbound.address or session.address
    session.budget = origin.budget
    speaker = inbound.user_name if inbound.is_group else None
    if not inbound.is_group:
        session.user_name = inbound.user_name or session.user_name
    message = Open(0, receipt.id, receipt.status, inbound.text, inbound.attachments or None, speaker, inbound.address)
    _store(locked, message, receipt, sender=sender, dedupe=dedupe, fingerprint=inbound.fingerprint)

    if refusal:
        if not (refusal.code in _REPEATING and refusal.code == session.last_refusal):
            locked.notify(refusal.code)
    elif receipt.status == "with_staff":
        locked.add_entry(message.entry(None))
    elif receipt.status == "running":
        assert snapshot and receipt.reply_id
        turns.begin(locked, snapshot, receipt.reply_id, message)
    else:
        session.waiting += 1
    session.last_refusal = refusal.code if refusal else None
    return locked.save()


def _duplicate(locked: Locked, dedupe: str, inbound: Inbound) -> Change | None:
    for session_id, seq, fingerprint, first_event in _SEEN(locked.conn, {"dedupe": dedupe}):
        if fingerprint != inbound.fingerprint:
            raise Conflict("idempotency_conflict", "This Idempotency-Key was already used with another body.")
        session = transcript.session(locked.conn, session_id)
        receipt = transcript.page(locked.conn, session_id, limit=1, before=seq + 1).messages[0].receipt
        return Change(session, receipt=receipt, first_event=first_event, duplicate=True)
    return None


def _sender(origin: Origin, inbound: Inbound) -> str | None:
    """Whom the rate limit counts."""
    if origin.messages_per_minute is None:
        return None
    return origin.caller or f"{origin.channel}:{inbound.user_id or inbound.key}"


def _refusal(
    locked: Locked, origin: Origin, inbound: Inbound, snapshot: Snapshot | None, sender: str | None
) -> Problem | None:
    session, length = locked.session, len(inbound.text)
    if not snapshot:
        return Conflict("agent_not_published", f"The agent {origin.agent!r} has not been published yet.")
    if origin.messages_per_minute:
        [(count, oldest)] = _RECENT(locked.conn, {"sender": sender, "since": locked.now - 60})
        if count >= origin.messages_per_minute:
            message = f"The limit is {origin.messages_per_minute} messages a minute."
            return TooMany("rate_limited", message, retry_after=int(oldest + 61 - locked.now))
    limits = snapshot.draft.limits
    longest = min(WAITING_CHARACTERS, limits.message_characters) if session.reply_id else limits.message_characters
    if length > longest:
        when = " while a reply is being written" if session.reply_id else ""
        return TooLarge("message_too_long", f"The text has {length:,} characters; the limit{when} is {longest:,}.")
    if session.with_staff:
        return None
    if (
        origin.daily_tokens
        and origin.budget
        and budgets.spent(locked.conn, origin.budget, locked.now) >= origin.daily_tokens
    ):
        wait = budgets.seconds_until_renewal(locked.now)
        return TooMany("budget_spent", "The token budget for today is spent.", retry_after=wait)
    if session.reply_id and session.waiting >= limits.waiting_messages:
        return TooMany("queue_full", f"{session.waiting} messages are already waiting.", retry_after=5)
    if not session.reply_id and tokens(inbound.text) > snapshot.room:
        message = f"The text has about {tokens(inbound.text):,} tokens; the model has room for {snapshot.room:,}."
        return TooLarge("context_too_small", message)
    return None


def _receipt(locked: Locked, snapshot: Snapshot | None, refusal: Problem | None) -> Receipt:
    session, message_id = locked.session, new_id("msg")
    if refusal or not snapshot:
        return Receipt(message_id, "refused", reason=refusal.code if refusal else None)
    if session.with_staff:
        return Receipt(message_id, "with_staff")
    if not session.reply_id:
        return Receipt(message_id, "running", new_id("rep"), snapshot.version)
    running = turns.running(locked)  # It keeps the mode of the snapshot that it began with.
    if running.appends and not session.stopping:
        return Receipt(message_id, "appended", running.reply_id, running.snapshot.version)
    return Receipt(message_id, "queued")


def _store(locked: Locked, message: Open, receipt: Receipt, **columns: str | None) -> None:
    locked.change.receipt = receipt
    locked.change.first_event = locked.session.last_event + 1
    message.seq = locked.add_message(
        message.id,
        "user",
        message.text,
        attachments=message.attachments,
        speaker=message.speaker,
        address=message.address,
        status=receipt.status,
        reason=receipt.reason,
        reply_id=receipt.reply_id,
        version=receipt.version,
        **columns,
    )
    shown = Message(message.id, "user", message.text, locked.now, message.attachments or (), message.speaker)
    locked.emit("message", shown, message.seq)
    locked.emit("receipt", receipt)
