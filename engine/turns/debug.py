"""The debug chat: real, metered sessions that run the draft."""

from sqlalchemy import Connection

from engine.agents import Publisher, snapshots
from engine.desk import intake
from engine.messages import Inbound, Origin, built_in_channels
from engine.sessions import Change, inbox


def receive(conn: Connection, publisher: Publisher, agent: str, inbound: Inbound, remember: bool) -> Change:
    body = publisher.runnable(conn, agent)
    snapshot_id = snapshots.save_unpublished(conn, agent, body.model_copy(update={"remembers": remember}))
    origin = Origin(agent, built_in_channels.DEBUG, can_refuse=True)
    locked = inbox.open_session(conn, origin, inbound)
    locked.session.pinned_snapshot_id = snapshot_id
    return intake.accept(locked, origin, inbound)
