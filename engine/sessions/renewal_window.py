"""After an outage of the database all leases have run out. The processes that have them get time to renew them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from engine.sessions.work import LEASE_SECONDS
from engine.store import Outage

WINDOW_SECONDS = LEASE_SECONDS * 0.4


class RenewalWindow:
    def __init__(self) -> None:
        self._reached_since: float | None = float("-inf")

    @contextmanager
    def round(self) -> Iterator[bool]:
        """Wraps one look for leases that have run out, and gives whether those may be taken over yet."""
        try:
            yield self._reached_since is not None and time.monotonic() - self._reached_since > WINDOW_SECONDS
        except Outage:
            self._reached_since = None
            raise
        if self._reached_since is None:
            self._reached_since = time.monotonic()
