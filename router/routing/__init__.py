"""Between channels and the engine: running each channel, delivering the outbox, and previews."""

__all__ = [
    "answer_queue",
    "channel_state",
    "channels",
    "cleanup",
    "invitations",
    "origins",
    "outbox",
    "previews",
    "running_channel",
]
