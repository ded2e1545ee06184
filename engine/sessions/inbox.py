"""Storing a message: finding its session, telling a redelivery, and starting a turn or queueing it."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, null, select

from engine.agents import Snapshot, stored_agents
from engine.base.ids import digest, new_id
from engine.base.text import storable
from engine.errors import Conflict
from engine.messages import Circumstances, Cue, Entry, Inbound, Message, Origin, Receipt, Signal, shown
from engine.sessions import masking, refusals, transcript, turns
from engine.sessions.locked import Locked, Open
from engine.sessions.work import Change, Session
from engine.store import Query, files
from engine.store.tables.archives import archived_deliveries
from engine.store.tables.channels import erased_deliveries
from engine.store.tables.sessions import messages, sessions

_GONE = (archived_deliveries, erased_deliveries)
_SEEN = Query(
    select(messages.c.session_id, messages.c.seq, messages.c.fingerprint, messages.c.first_event)
    .where(messages.c.dedupe == bindparam("dedupe"))
    .union_all(*(select(*[null()] * 4).where(table.c.dedupe == bindparam("dedupe")) for table in _GONE))
)
_TAKEN = Query(
    select(messages.c.seq)
    .where(messages.c.sender == bindparam("sender"), messages.c.status != "refused", messages.c.status != "with_staff")
    .limit(1)
)


class Arrival(NamedTuple):
    """A message, where it came from, and the digest by which a redelivery of it is known."""

    origin: Origin
    inbound: Inbound
    dedupe: str | None
    cue: Cue | None = None


def open_session(conn: Connection, origin: Origin, first: Inbound | Signal) -> Locked:
    if locked := Locked.by_key(conn, origin.agent, origin.channel, first.key):
        return locked
    stored_agents.require(conn, origin.agent)
    session = Session(new_id("ses"), origin.agent, origin.channel, first.key, is_group=first.is_group)
    if not first.is_group:
        session.user_id = first.user_id
        session.verified_user = first.verified_user if isinstance(first, Inbound) else None
    return Locked.create(conn, session)


def note_earlier(locked: Locked, inbound: Inbound) -> None:
    """Begin the history with what was said before, if the session was opened for this message."""
    if not locked.session.updated_at:
        for role, text in inbound.earlier:
            locked.add_entry(Entry(role, text))


def dedupe_digest(origin: Origin, dedupe: str | None) -> str | None:
    return digest(f"{origin.channel}\n{dedupe}")[:32] if dedupe else None


def greet(locked: Locked) -> None:
    snapshot, text = locked.snapshot(), locked.notice("greeting")
    if snapshot and snapshot.draft.privacy_url:
        text += f"\n\n{locked.notice('privacy')} <{snapshot.draft.privacy_url}>"
    locked.say("notice", text, reason="greeting")
    locked.session.greeted = True


def keep_for_staff(locked: Locked, arrival: Arrival) -> None:
    message = _store(locked, arrival, Receipt(new_id("msg"), "with_staff"))
    locked.add_entry(message.entry(None))


def refuse(locked: Locked, arrival: Arrival, code: str, previous: str | None) -> None:
    """`previous` is the refusal of the message before, if it had one."""
    _store(locked, arrival, Receipt(new_id("msg"), "refused", reason=code))
    locked.session.last_refusal = code
    if not (code in refusals.REPEATING and code == previous):
        locked.notify(code)


def give_to_agent(locked: Locked, arrival: Arrival, snapshot: Snapshot) -> None:
    """Store a message for the agent. It wins the lock and starts a turn, or it waits."""
    session, (origin, inbound, *_) = locked.session, arrival
    receipt = _open_receipt(locked, snapshot)
    greets = not (session.greeted or origin.can_refuse) and snapshot.draft.greeting and _is_new(locked, origin, inbound)
    message = _store(locked, arrival, receipt)
    if greets:
        greet(locked)
    session.greeted = True
    if quiet := max(inbound.quiet_seconds, snapshot.draft.quiet_seconds):
        session.quiet_until = max(session.quiet_until, locked.now + quiet)
    if receipt.status == "running" and receipt.reply_id:
        turns.begin(locked, snapshot, receipt.reply_id, message)
    else:
        session.waiting += 1


def _open_receipt(locked: Locked, snapshot: Snapshot) -> Receipt:
    session, message_id = locked.session, new_id("msg")
    if not session.reply_id:
        return Receipt(message_id, "running", new_id("rep"), snapshot.version)
    running = turns.running(locked)  # A turn keeps the mode of the snapshot that it began with.
    if running.appends and not session.stopping:
        return Receipt(message_id, "appended", running.reply_id, running.snapshot.version)
    return Receipt(message_id, "queued")


def note_contact(locked: Locked, origin: Origin, inbound: Inbound) -> None:
    session = locked.session
    session.language = inbound.language or session.language
    session.address = inbound.address or session.address
    session.platform_user = None if session.is_group else inbound.platform_user
    if origin.budget or not session.reply_id:  # A running turn stays charged to its key.
        session.budget = origin.budget
    if inbound.user_name and not inbound.is_group:
        session.user_name = one_line(inbound.user_name)


def one_line(name: str) -> str:
    return " ".join(storable(name).split())[:100]


def _is_new(locked: Locked, origin: Origin, inbound: Inbound) -> bool:
    """Whether the agent has never taken a message of this contact, in whichever of the channel's sessions."""
    return not _TAKEN(locked.conn, {"sender": refusals.sender(origin, inbound)})


def duplicate(locked: Locked, arrival: Arrival) -> Change | None:
    """What became of this message, if it was delivered before."""
    origin, inbound, dedupe, _ = arrival
    if not dedupe:
        return None
    for session_id, seq, fingerprint, first_event in _SEEN(locked.conn, {"dedupe": dedupe}):
        if session_id is None:
            if origin.can_refuse:
                raise Conflict("archived", "This message was already taken, and its session is archived or deleted.")
            if not locked.session.updated_at:  # The session was opened only for this message.
                locked.conn.execute(delete(sessions).where(sessions.c.id == locked.session.id))
            return Change(locked.session, duplicate=True)
        if not masking.is_same_request(locked.conn, fingerprint, inbound):
            raise Conflict("idempotency_conflict", "This Idempotency-Key was already used with another body.")
        session = transcript.session(locked.conn, session_id)
        receipt = transcript.page(locked.conn, session_id, limit=1, before=seq + 1).messages[0].receipt
        return Change(session, receipt=receipt, first_event=first_event, duplicate=True)
    return None


def _store(locked: Locked, arrival: Arrival, receipt: Receipt) -> Open:
    origin, inbound, dedupe, cue = arrival
    locked.change.receipt = receipt
    locked.change.first_event = locked.session.last_event + 1
    text = storable(inbound.text)
    attachments = files.attach(locked.conn, locked.session.id, inbound.attachments) if inbound.attachments else None
    speaker = one_line(inbound.user_name) if inbound.is_group and inbound.user_name else None
    circumstances, sender = _circumstances(locked, origin, inbound), refusals.sender(origin, inbound)
    seq = locked.add_message(
        receipt.id,
        "user",
        text,
        attachments=attachments,
        speaker=speaker,
        address=inbound.address,
        sender=sender,
        dedupe=dedupe,
        fingerprint=inbound.fingerprint,
        status=receipt.status,
        reason=receipt.reason,
        reply_id=receipt.reply_id,
        version=receipt.version,
        circumstances=circumstances,
        cue=cue,
    )
    locked.emit("message", Message(receipt.id, "user", text, locked.now, shown(attachments), speaker), seq)
    locked.emit("receipt", receipt)
    said = text, attachments, speaker, inbound.address, circumstances, cue
    return Open(seq, receipt.id, receipt.status, *said, sender=sender)


def _circumstances(locked: Locked, origin: Origin, inbound: Inbound) -> Circumstances:
    """In a group, each message names its speaker instead."""
    session = locked.session
    name, verified = (None, False) if session.is_group else (session.user_name, bool(session.verified_user))
    return Circumstances(locked.now, origin.platform, session.language, name, verified, inbound.page, inbound.context)
