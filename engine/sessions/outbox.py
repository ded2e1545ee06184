"""The outbox's transactions. A session's messages leave in order, part by part, each attempt under a lease."""

import random
from collections.abc import Collection
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, func, or_, select, update

from engine.base.redaction import redact
from engine.base.text import storable
from engine.errors import NotFound
from engine.messages import Address, Outgoing
from engine.outcomes import Outcome, Rejected, Retry, Sent, Unknown
from engine.sessions.locked import Locked
from engine.sessions.work import LEASE_SECONDS, Change
from engine.store import Query
from engine.store.tables import NOW
from engine.store.tables.sessions import BY_CREDENTIALS, IS_UNSENT, outbox, sessions

GIVE_UP_SECONDS = 86_400
LONGEST_PAUSE = 300
STOPPED = "The reply was stopped, so the rest of it was not sent."

Backlog = dict[str, tuple[int, float]]
_DUE_SESSIONS = select(outbox.c.session_id).where(
    outbox.c.number.in_(select(func.min(outbox.c.number)).where(IS_UNSENT).group_by(outbox.c.session_id)),
    or_(outbox.c.due_at <= NOW, (outbox.c.status == "pending") & (outbox.c.due_at < NOW + bindparam("within"))),
)


class Parcel(Struct):
    """A row of the outbox. `parts_sent` is also the index of the part to send now."""

    number: int
    session_id: str
    channel: str
    created_at: float
    address: Address
    outgoing: Outgoing | None
    status: str
    parts_sent: int
    attempt: int
    failures: int
    unknowns: int
    unsure: bool
    resent: bool
    error: str | None
    by_credentials: bool
    due_at: float


_CHANGING = Parcel.__struct_fields__[4:]
_LOCK = Query(select(NOW).where(sessions.c.id == bindparam("session")).with_for_update(of=sessions))
_HEADS = Query(
    select(*(outbox.c[name] for name in Parcel.__struct_fields__))
    .where(outbox.c.session_id == bindparam("session"), IS_UNSENT)
    .order_by(outbox.c.status.desc(), outbox.c.number)  # One that is being sent comes first.
    .limit(2)
)
_THIS_ROW = outbox.c.number == bindparam("row")
_RENEW = (
    update(outbox)
    .where(_THIS_ROW, outbox.c.attempt == bindparam("claim"), outbox.c.status == "sending")
    .values(due_at=NOW + LEASE_SECONDS)
)
_CLAIM = Query(_RENEW.returning(outbox.c.number))
_OVERTAKEN = Query(update(outbox).where(_THIS_ROW, outbox.c.attempt > bindparam("claim")))
_SAVE = Query(update(outbox).where(_THIS_ROW))
_AGAIN = {"status": "pending", "failures": 0, "by_credentials": False, "due_at": NOW}


class Attempt(Struct):
    """The end of an attempt at one part of `parcel`, which has `parts` in all."""

    parcel: Parcel
    outcome: Outcome
    parts: int
    resent: bool = False
    late: bool = False
    """The part went out, and may have outlasted its lease, so that another process sent it too."""


def advance(conn: Connection, session_id: str, last: Attempt | None = None) -> Parcel | float | None:
    """Record the last attempt and claim the next: gives its parcel, the seconds until it is due, or nothing."""
    if not (locked := _LOCK(conn, {"session": session_id})):
        return None  # The session has been deleted.
    [(now,)] = locked
    if last and last.late:
        _OVERTAKEN(conn, {"row": last.parcel.number, "claim": last.parcel.attempt, "resent": True})
    for parcel in (Parcel(*row) for row in _HEADS(conn, {"session": session_id})):
        if last and (parcel.number, parcel.attempt) == (last.parcel.number, last.parcel.attempt):
            _record(parcel, last, now)
            _save(conn, parcel)
            if parcel.status != "pending":
                continue
        if parcel.due_at > now:
            return float(parcel.due_at - now)
        if parcel.status == "sending":  # Its lease ran out.
            parcel.unsure, parcel.unknowns = True, parcel.unknowns + 1
        parcel.status, parcel.attempt, parcel.due_at = "sending", parcel.attempt + 1, now + LEASE_SECONDS
        _save(conn, parcel)
        return parcel
    return None


def _record(parcel: Parcel, attempt: Attempt, now: float) -> None:
    outcome = attempt.outcome
    parcel.status, parcel.due_at = "pending", now
    parcel.resent |= attempt.resent
    if not isinstance(outcome, Sent):
        parcel.error = redact(storable(outcome.reason))[:500]
    wait = outcome.after if isinstance(outcome, Retry) else None
    match outcome:
        case Sent():
            _next_part(parcel, attempt.parts)
        case Unknown() if parcel.unknowns and attempt.resent:
            # It was sent once more already. A third copy would be likelier than a first.
            _next_part(parcel, attempt.parts, "unconfirmed")
        case Unknown() | Retry() if now + (wait or 0) - parcel.created_at < GIVE_UP_SECONDS:
            pause = min(2.0 ** min(parcel.failures - 1, 16), LONGEST_PAUSE) * random.uniform(1, 1.25)
            parcel.due_at += pause if wait is None else wait
            parcel.failures += 1
            if isinstance(outcome, Retry) and outcome.address:
                parcel.address, parcel.due_at = outcome.address, now
            parcel.unknowns += isinstance(outcome, Unknown)
            parcel.unsure |= isinstance(outcome, Unknown) or outcome.maybe_sent
        case Unknown() | Retry() | Rejected():
            parcel.status = "failed"
            parcel.by_credentials = isinstance(outcome, Rejected) and outcome.by_credentials


def _next_part(parcel: Parcel, parts: int, last_status: str = "sent") -> None:
    parcel.parts_sent += 1
    parcel.failures, parcel.unknowns, parcel.unsure = 0, 0, False
    if parcel.parts_sent >= parts:
        parcel.status, parcel.outgoing = last_status, None
        if last_status == "sent":
            parcel.error = None
    elif parcel.outgoing and parcel.outgoing.stopped:
        parcel.status, parcel.outgoing, parcel.error = "cancelled", None, STOPPED


def _save(conn: Connection, parcel: Parcel) -> None:
    values: dict[str, Any] = {name: getattr(parcel, name) for name in _CHANGING}
    _SAVE(conn, {**values, "row": parcel.number})


def renew(conn: Connection, parcels: Collection[Parcel]) -> None:
    conn.execute(
        _RENEW,
        [{"row": parcel.number, "claim": parcel.attempt} for parcel in sorted(parcels, key=lambda p: p.number)],
    )


def still_claimed(conn: Connection, parcel: Parcel) -> bool:
    """Whether this process still has the claim on the parcel. If so, its lease begins anew."""
    _LOCK(conn, {"session": parcel.session_id})
    return bool(_CLAIM(conn, {"row": parcel.number, "claim": parcel.attempt}))


def has_unsent(conn: Connection, session_id: str) -> bool:
    return bool(_HEADS(conn, {"session": session_id}))


def backlog(conn: Connection) -> Backlog:
    """By channel: how many messages are not yet delivered, and the age of the oldest in seconds."""
    query = select(outbox.c.channel, func.count(), NOW - func.min(outbox.c.created_at)).where(IS_UNSENT)
    return {channel: (count, seconds) for channel, count, seconds in conn.execute(query.group_by(outbox.c.channel))}


def retry_channel(conn: Connection, channel: str) -> None:
    """After a channel was saved anew: try again what failed for its credentials in the last 24 hours."""
    recent = outbox.c.created_at > NOW - GIVE_UP_SECONDS
    conn.execute(update(outbox).where(BY_CREDENTIALS, outbox.c.channel == channel, recent).values(_AGAIN))


def expire_leases(conn: Connection) -> None:
    """End all leases, for a process that starts alone: nobody else can be sending."""
    conn.execute(update(outbox).where(IS_UNSENT, outbox.c.status == "sending").values(due_at=0))


def due_sessions(conn: Connection, within: float = 0) -> list[str]:
    """The sessions whose first unsent message may be tried now, or ends its pause `within` these seconds."""
    return list(conn.scalars(_DUE_SESSIONS, {"within": within}))


def cancel_replies(locked: Locked) -> None:
    locked.flush("outbox")
    unsent = update(outbox).where(
        outbox.c.session_id == locked.session.id, outbox.c.from_bot, or_(IS_UNSENT, BY_CREDENTIALS)
    )
    if locked.conn.execute(unsent.values(status="cancelled", outgoing=None, by_credentials=False)).rowcount:
        locked.change.outgoing = True  # What waited behind them may go now.


def stop_replies(locked: Locked) -> None:
    """A reply that has begun to arrive ends here, and one that has not ends after its first part."""
    locked.flush("outbox")
    unsent = select(outbox.c.number, outbox.c.parts_sent, outbox.c.outgoing).where(
        outbox.c.session_id == locked.session.id, outbox.c.from_bot, or_(IS_UNSENT, BY_CREDENTIALS)
    )
    ended = {"status": "cancelled", "outgoing": None, "error": STOPPED, "by_credentials": False}
    for number, parts_sent, outgoing in locked.conn.execute(unsent).all():
        values = ended if parts_sent else {"outgoing": replace(outgoing, stopped=True)}
        locked.conn.execute(update(outbox).where(outbox.c.number == number).values(values))
        locked.change.outgoing = True


def retry(conn: Connection, session_id: str, message_id: str) -> Change:
    """Give a failed delivery another 24 hours, from the part at which it failed."""
    locked = Locked.by_id(conn, session_id)
    failed = update(outbox).where(
        outbox.c.session_id == session_id, outbox.c.message_id == message_id, outbox.c.status == "failed"
    )
    if locked.session.with_staff:
        failed = failed.where(~outbox.c.from_bot)
    if not conn.execute(failed.values(**_AGAIN, created_at=NOW)).rowcount:
        raise NotFound("not_found", "This message has no failed delivery that could be tried again.")
    locked.change.outgoing = True
    return locked.change
