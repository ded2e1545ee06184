"""Taking a message in. One transaction decides: duplicate, lock winner, cap, queue length."""

from sqlalchemy import Connection, bindparam, delete, func, null, select

from engine import agents, budgets, files, monthly_budgets
from engine.desk import follow_ups
from engine.draft import Limits
from engine.errors import Conflict, Problem, TooLarge, TooMany
from engine.history import Entry
from engine.ids import digest, new_id
from engine.messages import Inbound, Message, Origin, Receipt, Signal, shown
from engine.sessions import transcript, turns
from engine.sessions.locked import Locked, Open
from engine.sessions.work import Change, Session
from engine.snapshots import Snapshot
from engine.store import one_at_a_time
from engine.store.query import Query
from engine.tables.archives import archived_deliveries
from engine.tables.sessions import messages, sessions
from engine.text import storable, tokens

WAITING_CHARACTERS = 8_192

_REPEATING = ("rate_limited", "queue_full", "budget_spent", "monthly_budget_spent")
"""Refusals that come in runs. Only the first of a run gets a notice."""

_SEEN = Query(
    select(messages.c.session_id, messages.c.seq, messages.c.fingerprint, messages.c.first_event)
    .where(messages.c.dedupe == bindparam("dedupe"))
    .union_all(select(*[null()] * 4).where(archived_deliveries.c.dedupe == bindparam("dedupe")))
)
_RECENT = Query(
    select(func.count(), func.min(messages.c.created_at)).where(
        messages.c.sender == bindparam("sender"),
        messages.c.created_at > bindparam("since"),
        messages.c.status != "refused",
    )
)
_TAKEN = Query(
    select(messages.c.seq)
    .where(messages.c.sender == bindparam("sender"), messages.c.status != "refused", messages.c.status != "with_staff")
    .limit(1)
)


def receive(conn: Connection, origin: Origin, inbound: Inbound) -> Change:
    """The entry for channels. It has no way to name a snapshot, so it runs the live one."""
    return accept(open_session(conn, origin, inbound), origin, inbound)


def open_session(conn: Connection, origin: Origin, first: Inbound | Signal) -> Locked:
    if locked := Locked.by_key(conn, origin.agent, origin.channel, first.key):
        return locked
    agents.require(conn, origin.agent)
    session = Session(new_id("ses"), origin.agent, origin.channel, first.key, is_group=first.is_group)
    if not first.is_group:
        session.user_id = first.user_id
        session.verified_user = first.verified_user if isinstance(first, Inbound) else None
    locked = Locked.create(conn, session)
    if locked.session.id == session.id and isinstance(first, Inbound):
        for role, text in first.earlier:
            locked.add_entry(Entry(role, text))
    return locked


def dedupe_digest(origin: Origin, dedupe: str | None) -> str | None:
    return digest(f"{origin.channel}\n{dedupe}")[:32] if dedupe else None


def greet(locked: Locked) -> None:
    snapshot, text = locked.snapshot(), locked.notice("greeting")
    if snapshot and snapshot.draft.privacy_url:
        text += f"\n\n{locked.notice('privacy')} <{snapshot.draft.privacy_url}>"
    locked.say("notice", text, reason="greeting")
    locked.session.greeted = True


def accept(locked: Locked, origin: Origin, inbound: Inbound) -> Change:
    session = locked.session
    dedupe = dedupe_digest(origin, inbound.dedupe)
    if dedupe and (duplicate := _duplicate(locked, origin, dedupe, inbound)):
        return duplicate
    if origin.can_refuse and inbound.user_id not in (None, session.user_id):
        raise Conflict("user_mismatch", "This session belongs to another user. Its first message fixed that.")

    snapshot = locked.snapshot()
    sender = _sender(origin, inbound)
    refusal = _refusal(locked, origin, inbound, snapshot, sender)
    for_staff = follow_ups.covers(origin, snapshot, refusal)
    if refusal and origin.can_refuse and not for_staff:
        raise refusal
    only_address = (for_staff or not refusal) and follow_ups.take_address(locked, snapshot, inbound.text)
    refusal = None if only_address else refusal
    receipt = Receipt(new_id("msg"), "with_staff") if only_address else _receipt(locked, snapshot, refusal)
    _note_contact(locked, origin, inbound)
    message = _store(locked, inbound, receipt, sender=sender, dedupe=dedupe)

    if refusal or not snapshot:
        assert refusal
        if not (refusal.code in _REPEATING and refusal.code == session.last_refusal):
            locked.notify(refusal.code)
        if for_staff:
            follow_ups.after_failure(locked, snapshot, "budget_spent")
    elif receipt.status == "with_staff":
        locked.add_entry(message.entry(None))
        if only_address:
            locked.notify("address_saved")
    else:
        if not (session.greeted or origin.can_refuse) and snapshot.draft.greeting and _is_new(locked, sender):
            greet(locked)
        session.greeted = True
        if quiet := max(inbound.quiet_seconds, snapshot.draft.quiet_seconds):
            session.quiet_until = max(session.quiet_until, locked.now + quiet)
        if receipt.status == "running" and receipt.reply_id:
            turns.begin(locked, snapshot, receipt.reply_id, message)
        else:
            session.waiting += 1
    session.last_refusal = refusal.code if refusal else None
    return locked.save()


def _note_contact(locked: Locked, origin: Origin, inbound: Inbound) -> None:
    session = locked.session
    session.language = inbound.language or session.language
    session.address = inbound.address or session.address
    if origin.budget or not session.reply_id:  # A running turn stays charged to its key.
        session.budget = origin.budget
    if inbound.user_name and not inbound.is_group:
        session.user_name = _one_line(inbound.user_name)


def _one_line(name: str) -> str:
    return " ".join(storable(name).split())[:100]


def _is_new(locked: Locked, sender: str | None) -> bool:
    """Whether the agent has never taken a message of this contact, in whichever of the channel's sessions."""
    return not _TAKEN(locked.conn, {"sender": sender})


def _duplicate(locked: Locked, origin: Origin, dedupe: str, inbound: Inbound) -> Change | None:
    for session_id, seq, fingerprint, first_event in _SEEN(locked.conn, {"dedupe": dedupe}):
        if session_id is None:
            if origin.can_refuse:
                raise Conflict("archived", "This message was already taken, and its session is archived.")
            if not locked.session.updated_at:  # It was opened only for this message.
                locked.conn.execute(delete(sessions).where(sessions.c.id == locked.session.id))
            return Change(locked.session, duplicate=True)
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
        one_at_a_time(locked.conn, f"sender:{sender}")  # Its other sessions count too.
        [(count, oldest)] = _RECENT(locked.conn, {"sender": sender, "since": locked.now - 60})
        if count >= origin.messages_per_minute:
            message = f"The limit is {origin.messages_per_minute} messages a minute."
            return TooMany("rate_limited", message, retry_after=int(oldest + 61 - locked.now))
    limits = snapshot.draft.limits
    longest = min(WAITING_CHARACTERS, limits.message_characters) if session.reply_id else limits.message_characters
    if length > longest:
        when = " while a reply is being written" if session.reply_id else ""
        return TooLarge("message_too_long", f"The text has {length:,} characters; the limit{when} is {longest:,}.")
    if origin.can_refuse and (oversized := _oversized(inbound, limits)):
        return oversized
    if session.with_staff:
        return None
    if (
        origin.daily_tokens
        and origin.budget
        and budgets.spent(locked.conn, origin.budget, locked.now) >= origin.daily_tokens
    ):
        wait = budgets.seconds_until_renewal(locked.now)
        return TooMany("budget_spent", "The token budget for today is spent.", retry_after=wait)
    if spent := monthly_budgets.refusal(locked.conn, origin.agent, locked.monthly_budget, locked.now):
        return spent
    if session.reply_id and session.waiting >= limits.waiting_messages:
        return TooMany("queue_full", f"{session.waiting} messages are already waiting.", retry_after=5)
    if not session.reply_id and tokens(inbound.text) > snapshot.room:
        message = f"The text has about {tokens(inbound.text):,} tokens; the model has room for {snapshot.room:,}."
        return TooLarge("context_too_small", message)
    return None


def _oversized(inbound: Inbound, limits: Limits) -> Problem | None:
    """On a platform the message is taken all the same, and the person is told what was not read."""
    if len(inbound.attachments) > limits.attachments:
        return TooLarge("too_many_attachments", f"A message may have {limits.attachments} attachments.")
    for each in inbound.attachments:
        if (each.size or 0) > limits.attachment_bytes:
            return TooLarge("attachment_too_large", f"{each.name!r} has over {limits.attachment_bytes:,} bytes.")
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


def _store(locked: Locked, inbound: Inbound, receipt: Receipt, **columns: str | None) -> Open:
    locked.change.receipt = receipt
    locked.change.first_event = locked.session.last_event + 1
    text = storable(inbound.text)
    attachments = files.attach(locked.conn, locked.session.id, inbound.attachments) if inbound.attachments else None
    speaker = _one_line(inbound.user_name) if inbound.is_group and inbound.user_name else None
    seq = locked.add_message(
        receipt.id,
        "user",
        text,
        attachments=attachments,
        speaker=speaker,
        address=inbound.address,
        fingerprint=inbound.fingerprint,
        status=receipt.status,
        reason=receipt.reason,
        reply_id=receipt.reply_id,
        version=receipt.version,
        **columns,
    )
    locked.emit("message", Message(receipt.id, "user", text, locked.now, shown(attachments), speaker), seq)
    locked.emit("receipt", receipt)
    return Open(seq, receipt.id, receipt.status, text, attachments, speaker, inbound.address)
