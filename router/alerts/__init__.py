"""Where alerts go, and getting them there through the outbox."""

__all__ = ["alert_messages", "poster", "targets"]
