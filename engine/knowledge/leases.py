"""An import or a refresh holds a short lease while its process lives. So any replica can tell when that has died."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import ColumnElement, Connection

from engine.base.tasks import Tasks
from engine.errors import Conflict, NotFound
from engine.store import Store
from engine.store.tables import NOW

LEASE_SECONDS = 30
RENEW_SECONDS = 5


def new_end() -> ColumnElement[float]:
    return NOW + LEASE_SECONDS


@contextmanager
def renewing(store: Store, hold: Callable[[Connection], object]) -> Iterator[None]:
    """Commits `hold` again and again. Work whose lease is lost finds that out at its own next write."""

    async def renew() -> None:
        with suppress(Conflict, NotFound):
            await store.write(hold)

    heartbeat = Tasks().every(RENEW_SECONDS, renew)
    try:
        yield
    finally:
        heartbeat.cancel()
