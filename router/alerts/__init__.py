"""Where alerts go, and getting them there through the outbox."""

__all__ = ["poster", "posting", "targets"]
