"""How long a turn waits for a model that fails, and what its person hears of that."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from engine.base.redaction import redact
from engine.base.tasks import Tasks
from engine.base.text import opening, storable
from engine.errors import Unavailable
from engine.messages import built_in_channels
from engine.models import ModelError, Patience
from engine.sessions import Change, LockLost, Transact, Work, delays
from engine.turns.lease import Lease


class Delay:
    def __init__(self, work: Work, lease: Lease, transact: Transact, tasks: Tasks) -> None:
        self._transact = transact
        self._tasks = tasks
        self._work = work
        self._lease = lease
        self._told = False

    def patience(self) -> Patience:
        channel = self._work.session.channel
        if self._work.kind != "reply" or channel in (built_in_channels.DEBUG, built_in_channels.TEAM):
            return Patience(hurried=True)
        if channel == built_in_channels.REPLAY:
            return Patience(in_bulk=True)
        return Patience(on_wait=self._forgive_crashes, on_delay=self._tell)

    def _forgive_crashes(self) -> None:
        if self._work.crashes:
            self._work.crashes = 0
            self._tasks.start(self._commit(delays.forgive_crashes))

    def _tell(self, error: ModelError | None) -> None:
        """Tell the person that the reply takes long. A member of the team is told the cause too."""
        if self._told or ((step := self._lease.unfinished_step()) and step.text):
            return
        self._told, cause = True, ""
        if error and self._work.snapshot.is_attended:
            cause = f"`{opening(redact(storable(str(error))), 300).replace('`', '')}`"
        self._tasks.start(self._commit(delays.tell, cause))

    async def _commit(self, transaction: Callable[..., Change], *args: Any) -> None:
        """Commit beside the turn, which may end meanwhile and does not depend on it."""
        with suppress(LockLost, Unavailable):
            await self._transact(transaction, self._work, *args)
