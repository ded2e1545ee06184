"""The Open API as a channel: a key is its credential, and the key's webhook its way out."""

from engine.keys import Key
from engine.messages import Origin

CHANNEL = "@api"
ONE_OFF_CHANNEL = "@completions"
"""Holds the sessions that an OpenAI client starts without naming one. No session id reaches them."""
TEAM_CHANNEL = "@team"
"""Holds the questions that members of the team put to a live version, as through `/mcp`."""


def origin(key: Key, channel: str = CHANNEL) -> Origin:
    return Origin(
        key.agent,
        channel,
        can_refuse=True,
        messages_per_minute=key.messages_per_minute,
        caller=key.id,
        daily_tokens=key.daily_tokens,
        budget=key.id if key.daily_tokens else None,
    )
