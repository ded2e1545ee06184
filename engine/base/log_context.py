"""The session and the turn that the current task works for. Each line that it logs names them."""

from contextvars import ContextVar

working_for: ContextVar[tuple[str, str | None] | None] = ContextVar("working_for", default=None)
"""A session's id, and a turn's: the id of its reply."""
