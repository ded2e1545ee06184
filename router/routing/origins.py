"""Where a stored session's messages come from today."""

from sqlalchemy import Connection

from channels import api
from channels.config import Channel
from engine.agents import keys
from engine.messages import Origin, built_in_channels
from engine.sessions import Session
from engine.store import resources


def origin_of(conn: Connection, session: Session) -> Origin | None:
    assert session.agent
    if built_in_channels.is_built_in(session.channel):
        paying = (key for key in keys.of_agent(conn, session.agent) if key.id == session.budget)
        return next(map(api.origin, paying), Origin(session.agent, session.channel))
    channel = resources.without_secrets(conn, Channel, session.channel)
    return channel.origin(session.channel) if channel and channel.agent == session.agent else None
