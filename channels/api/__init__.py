"""The Open API as a channel: a key is its credential, and the key's webhook its way out."""

from engine.agents import Key
from engine.messages import Origin, built_in_channels


def origin(key: Key, channel: str = built_in_channels.API) -> Origin:
    return Origin(
        key.agent,
        channel,
        can_refuse=True,
        messages_per_minute=key.messages_per_minute,
        caller=key.id,
        daily_tokens=key.daily_tokens,
        budget=key.id if key.daily_tokens else None,
        platform="api",
    )
