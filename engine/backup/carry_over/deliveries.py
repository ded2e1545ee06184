"""What the replaced data shows as delivered is not sent again, and what it shows as answered is not answered again."""

from typing import Any

from sqlalchemy import Connection, Row, delete, exists, select, update

from engine.backup.carry_over.comparison import Comparison
from engine.messages import Entry, reply_text
from engine.sessions import Ending, Locked, turns
from engine.store import erasure_log
from engine.store.tables.archives import archives
from engine.store.tables.erasures import erasures
from engine.store.tables.sessions import BY_CREDENTIALS, IS_RUNNING, IS_UNSENT, messages, outbox, pauses
from engine.store.tables.sessions import turns as turn_rows
from engine.tools.toolbox import unknown_outcome
from engine.turns import conclusion

_DELIVERED = ("sent", "unconfirmed")
_IS_FINAL = messages.c.status.not_in(("running", "queued", "appended"))


def settle(both: Comparison) -> None:
    conn = both.restored
    since = outbox.c.status.in_(_DELIVERED), outbox.c.created_at > both.backed_up_at
    for ids in both.replaced.scalars(
        select(outbox.c.message_id).where(*since).execution_options(yield_per=5000)
    ).partitions():
        erasure_log.note(conn, "sent", ids)  # A later backup may hold these as undelivered.
    for session_id in conn.scalars(select(turn_rows.c.session_id).where(IS_RUNNING)).all():
        told: set[str] = set()
        while _end_turn(both, session_id, told):
            both.findings.repeated["turns that had ended"] += 1
    waiting = select(*outbox.c["number", "session_id", "message_id", "address", "parts_sent"])
    for parcel in conn.execute(waiting.where(IS_UNSENT).union_all(waiting.where(BY_CREDENTIALS))).all():
        if progress := _progress(both, parcel):
            conn.execute(update(outbox).filter_by(number=parcel.number).values(progress))
            if progress.get("status") in _DELIVERED:
                erasure_log.note(conn, "sent", [parcel.message_id])
                both.findings.repeated["deliveries"] += 1


def _progress(both: Comparison, parcel: Row[Any]) -> dict[str, Any] | None:
    """How far the delivery has come since the backup."""
    over = {"outgoing": None, "by_credentials": False, "error": None}
    query = select(*outbox.c["address", "status", "parts_sent", "unsure"])
    for row in both.replaced.execute(query.filter_by(session_id=parcel.session_id, message_id=parcel.message_id)).all():
        if row.address["to"] == parcel.address["to"]:
            if row.status in (*_DELIVERED, "cancelled"):
                return {"status": row.status, "parts_sent": row.parts_sent, **over}
            if row.parts_sent >= parcel.parts_sent and not _was_sent(both.restored, parcel.message_id):
                return {"parts_sent": row.parts_sent, "unsure": row.unsure or row.status == "sending"}
    if _was_sent(both.restored, parcel.message_id):
        return {"status": "sent", **over}
    return {"status": "cancelled", **over} if _was_archived(both, parcel.session_id) else None


def _end_turn(both: Comparison, session_id: str, told: set[str]) -> bool:
    """Ends the running turn with the reply that it went on to give, if it did. The next may then begin."""
    conn = both.restored
    if not (locked := Locked.by_id(conn, session_id)).session.reply_id:
        return False
    work = turns.running_with_entries(locked)
    first = select(messages.c.id).filter_by(session_id=session_id, status="running").order_by(messages.c.seq).limit(1)
    theirs = select(messages.c.reply_id).filter_by(session_id=session_id, id=conn.scalar(first)).where(_IS_FINAL)
    ended = both.replaced.execute(theirs).first()
    if not (ended or _was_sent(conn, work.reply_id) or _was_archived(both, session_id)):
        return False
    reply_id, step = ended.reply_id if ended else None, None
    said = select(messages.c.text).filter_by(session_id=session_id, id=reply_id, role="assistant")
    if reply_id and reply_id not in told and (text := both.replaced.scalar(said)):
        told.add(reply_id)  # Messages that waited may have shared one reply.
        step = Entry("assistant", text.removeprefix(reply_text(work.history, work.reply_id)).strip(), work.reply_id)
    conn.execute(delete(pauses).filter_by(session_id=session_id))
    cut_off = unknown_outcome("the server was restored from a backup while it ran")
    conclusion.end(locked, work, Ending("answered" if step or reply_id in told else "stopped", cut_off=cut_off), step)
    locked.save()
    owed = select(outbox.c.number).filter_by(session_id=session_id, message_id=reply_id).where(IS_UNSENT)
    if not (step and both.replaced.scalar(owed)):
        status = "sent" if step else "cancelled"
        its = update(outbox).filter_by(session_id=session_id, message_id=work.reply_id)
        conn.execute(its.values(status=status, outgoing=None))
    return True


def _was_sent(conn: Connection, message_id: str) -> bool:
    return bool(conn.scalar(select(exists().where(erasures.c.kind == "sent", erasures.c.id == message_id))))


def _was_archived(both: Comparison, session_id: str) -> bool:
    """Whether the session was archived after the backup. If so, it had no turn and no undelivered message."""
    since = archives.c.id == session_id, archives.c.archived_at > both.backed_up_at
    return bool(both.replaced.scalar(select(exists().where(*since))))
