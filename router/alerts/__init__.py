"""Where alerts go, and getting them there through the outbox."""
