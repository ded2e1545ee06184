"""The debug chat: real, metered sessions that run the draft."""

from sqlalchemy import Connection

from engine import agents, built_in_channels, snapshots
from engine.messages import Inbound, Origin
from engine.sessions import inbox
from engine.sessions.work import Change


def receive(conn: Connection, agent: str, inbound: Inbound, remember: bool) -> Change:
    body, problems = snapshots.freeze(conn, agent, agents.load_draft(conn, agent))
    snapshots.refuse_problems(problems, "The draft cannot run")
    snapshot_id = snapshots.save_unpublished(conn, agent, body.model_copy(update={"remembers": remember}))
    origin = Origin(agent, built_in_channels.DEBUG, can_refuse=True)
    locked = inbox.open_session(conn, origin, inbound)
    locked.session.pinned_snapshot_id = snapshot_id
    return inbox.accept(locked, origin, inbound)
