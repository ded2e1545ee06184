"""The transactions on a session. Each locks the session's row first, and returns a `Change`."""
