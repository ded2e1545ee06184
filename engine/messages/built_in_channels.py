"""The channels that nobody sets up. Their names begin with "@", which no other name can."""

API = "@api"
COMPLETIONS = "@completions"
"""Holds the sessions that an OpenAI client starts without naming one. No session id reaches them."""
TEAM = "@team"
"""Holds the questions that members of the team put to a live version, as through `/mcp`."""
DEBUG = "@debug"
REPLAY = "@replay"
"""Each of its sessions holds one turn of a replay, and is deleted once its result is stored."""
CHAT = "@chat"
ALERTS = "@alerts"
"""Carries the alerts that go to a webhook."""


def is_built_in(channel: str) -> bool:
    return channel.startswith("@")


TRIALS = (DEBUG, REPLAY)
"""The channels on which no contact writes. They cost money like any other, but say nothing about a version."""
ONE_OFF = (COMPLETIONS, TEAM)
"""The channels whose callers get one reply, and cannot be asked or told anything later."""
