"""Messages that wait on disk to learn whether they are meant for the bot."""

import json

import msgspec
from sqlalchemy import Connection, delete, exists, insert, select

from engine.agents import snapshots, stored_agents
from engine.base.ids import digest
from engine.messages import Inbound, Origin
from engine.sessions import masking, refusals
from engine.store import one_at_a_time
from engine.store.tables import NOW
from engine.store.tables.channels import held_messages


def add(conn: Connection, origin: Origin, bundle: str, inbound: Inbound, is_addressed: bool) -> list[Inbound]:
    """Gives the whole bundle, once one of its messages is addressed to the bot. The inbox drops those that it has."""
    name = digest(f"{origin.channel}\n{bundle}".encode(errors="replace"))[:32]
    one_at_a_time(conn, f"bundle:{name}")
    agent = stored_agents.require(conn, origin.agent)
    # The session is not known yet, so either of the two may answer.
    for snapshot_id in dict.fromkeys((agent.live_snapshot_id, agent.canary_snapshot_id or agent.live_snapshot_id)):
        inbound = masking.masked(snapshots.load(conn, snapshot_id) if snapshot_id else None, inbound)
    text = json.dumps(msgspec.to_builtins(inbound))  # msgspec would refuse half an emoji.
    row = {"sender": refusals.sender(origin, inbound), "is_addressed": is_addressed, "inbound": text}
    conn.execute(insert(held_messages).values(bundle=name, created_at=NOW, **row))
    rows = conn.execute(select(held_messages).filter_by(bundle=name).order_by(held_messages.c.number)).all()
    if not any(row.is_addressed for row in rows):
        return []
    return [_inbound(row.inbound) for row in rows]


def look(conn: Connection, before: float) -> tuple[bool, float]:
    """Whether any held message is older than `before`, and the database's time."""
    found, now = conn.execute(select(exists().where(held_messages.c.created_at < before), NOW)).one()
    return found, now


def drop(conn: Connection, before: float) -> None:
    conn.execute(delete(held_messages).where(held_messages.c.created_at < before))


def drop_senders(conn: Connection, senders: list[str]) -> None:
    conn.execute(delete(held_messages).where(held_messages.c.sender.in_(senders)))


def of_senders(conn: Connection, senders: list[str]) -> list[tuple[Inbound, float]]:
    """Each with the time at which it came."""
    rows = conn.execute(select(held_messages).where(held_messages.c.sender.in_(senders)).order_by("number"))
    return [(_inbound(row.inbound), row.created_at) for row in rows]


def _inbound(stored: str) -> Inbound:
    return msgspec.convert(json.loads(stored), Inbound)
