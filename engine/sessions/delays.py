"""What is stored while a turn waits for its model."""

from sqlalchemy import Connection, select, update

from engine.base.ids import new_id
from engine.messages import Message, Outgoing
from engine.sessions.locked import Locked
from engine.sessions.work import Change, Work
from engine.store.tables.sessions import messages, turns

NOTICE = "delayed"


def tell(conn: Connection, work: Work, cause: str = "") -> Change:
    """Tell the contact that the reply takes long, unless that was done before a restart.

    Nobody waits for a turn that answers again, and it may end without a word.
    """
    locked = Locked.for_turn(conn, work)
    session = locked.session
    told = select(messages.c.seq).filter_by(session_id=session.id, reason=NOTICE).where(messages.c.seq > work.first_seq)
    if session.again == work.reply_id or conn.scalar(told.limit(1)):
        return locked.change
    text = f"{work.snapshot.notice(NOTICE, session.language)} {cause}".strip()
    message = Message(new_id("msg"), "notice", text, locked.now, reply_id=work.reply_id)
    locked.emit("message", message, locked.add_message(message.id, "notice", text, reason=NOTICE))
    locked.send(Outgoing(message.id, "notice", text, session.key, reason=NOTICE), [session.address])
    return locked.save()


def forgive_crashes(conn: Connection, work: Work) -> Change:
    """A long outage of the model must not use up the crashes that a reply may survive."""
    locked = Locked.for_turn(conn, work)
    conn.execute(update(turns).filter_by(session_id=work.session.id, fence=work.fence).values(crashes=0))
    return locked.change
