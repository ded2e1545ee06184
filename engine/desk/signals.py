"""Acting on what happened on a platform: commands, a chat that moved, a person who took over there."""

from sqlalchemy import Connection, func, select, update

from engine.base.ids import closed_key
from engine.base.text import storable
from engine.contacts import links
from engine.desk import handoff, handoff_records
from engine.messages import Entry, Origin, Signal
from engine.sessions import Change, Locked, Session, inbox, turns
from engine.store import upsert
from engine.store.tables.archives import archived_deliveries
from engine.store.tables.channels import erased_deliveries
from engine.store.tables.sessions import IS_OPEN, IS_UNSENT, history, messages, outbox, sessions, signals


def receive(conn: Connection, origin: Origin, signal: Signal) -> Change:
    nothing = Change(Session("", origin.agent, origin.channel, signal.key))
    locked = Locked.by_key(conn, origin.agent, origin.channel, signal.key)
    if not locked and signal.action in ("stop", "move", "handback"):
        return nothing
    dedupe = inbox.dedupe_digest(origin, signal.dedupe)
    records_of_it = (signals, archived_deliveries, erased_deliveries)
    if dedupe and any(conn.scalar(select(table.c.dedupe).filter_by(dedupe=dedupe)) for table in records_of_it):
        return nothing
    locked = locked or inbox.open_session(conn, origin, signal)
    seen = upsert(conn, signals).values(dedupe=dedupe, session_id=locked.session.id).on_conflict_do_nothing()
    if dedupe and not conn.scalar(seen.returning(signals.c.dedupe)):
        return nothing
    locked.session.address = signal.address or locked.session.address
    locked.session.language = signal.language or locked.session.language
    if not _is_flood(locked, origin, signal):
        _act(locked, signal)
    return locked.save()


def _is_flood(locked: Locked, origin: Origin, signal: Signal) -> bool:
    """Each of these commands brings a notice, and a long run of them would hold up the chat's replies."""
    if signal.action not in ("greet", "new", "link") or not origin.messages_per_minute:
        return False
    if signal.action == "new" and _has_history(locked):
        return False
    recent = select(func.count()).where(
        messages.c.session_id == locked.session.id, messages.c.role == "notice", messages.c.created_at > locked.now - 60
    )
    return (locked.conn.scalar(recent) or 0) >= origin.messages_per_minute


def _has_history(locked: Locked) -> bool:
    return bool(locked.conn.scalar(select(history.c.seq).filter_by(session_id=locked.session.id).limit(1)))


def _act(locked: Locked, signal: Signal) -> None:
    session = locked.session
    match signal.action:
        case "greet" | "new" if not locked.snapshot():
            locked.notify("agent_not_published")
        case "greet" | "new" if session.with_staff:
            locked.notify("handed_over")
        case "greet":
            inbox.greet(locked)
        case "new":
            turns.stop(locked)
            locked.notify("new_session")
            if _has_history(locked):
                _rename(locked, closed_key(session.key))
        case "link":
            locked.notify("linked" if links.redeem(locked.conn, session, signal.text or "") else "link_refused")
        case "stop":
            turns.stop(locked)
        case "move":
            _move(locked, signal)
        case "takeover":
            handoff.hand_over(locked, "platform", notify=False)
            session.transferred = True
            if text := storable(signal.text or ""):
                locked.say("staff", text, speaker=signal.user_name and storable(signal.user_name), deliver=False)
                locked.add_entry(Entry("staff", text))
                handoff_records.somebody_came(locked)
        case "handback" if session.transferred:
            session.transferred = False
            handoff.give_back(locked)


def _move(locked: Locked, signal: Signal) -> None:
    session, conn = locked.session, locked.conn
    assert signal.new_key and session.agent
    if not Locked.by_key(conn, session.agent, session.channel, signal.new_key):
        _rename(locked, signal.new_key)
    if signal.address:
        for table, pending in ((messages, IS_OPEN), (outbox, IS_UNSENT)):
            conn.execute(update(table).where(table.c.session_id == session.id, pending).values(address=signal.address))


def _rename(locked: Locked, key: str) -> None:
    locked.conn.execute(update(sessions).where(sessions.c.id == locked.session.id).values(key=key))
