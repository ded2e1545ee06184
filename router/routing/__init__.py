"""Between channels and the engine: running each channel, delivering the outbox, and previews."""

__all__ = ["answer_queue", "channels", "cleanup", "invitations", "outbox", "previews", "running_channel"]
