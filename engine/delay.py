"""How long a turn waits for a model that fails, and what its person hears of that."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from engine import built_in_channels
from engine.errors import Unavailable
from engine.holder import Holder
from engine.models.answers import ModelError
from engine.models.retries import Patience
from engine.redaction import redact
from engine.sessions import delays
from engine.sessions.work import Change, LockLost, Work
from engine.text import opening, storable

if TYPE_CHECKING:
    from engine.engine import Engine


class Delay:
    def __init__(self, engine: "Engine", work: Work, holder: Holder) -> None:
        self._engine = engine
        self._work = work
        self._holder = holder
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
            self._engine.tasks.start(self._commit(delays.forgive_crashes))

    def _tell(self, error: ModelError | None) -> None:
        """A member's own chat names the cause, as it does for a failure."""
        if self._told or ((step := self._holder.unfinished_step()) and step.text):
            return
        self._told, cause = True, ""
        if error and self._work.snapshot.body.account:
            cause = f"`{opening(redact(storable(str(error))), 300).replace('`', '')}`"
        self._engine.tasks.start(self._commit(delays.tell, cause))

    async def _commit(self, transaction: Callable[..., Change], *args: Any) -> None:
        """Beside the turn, which may end meanwhile and does not depend on it."""
        with suppress(LockLost, Unavailable):
            await self._engine.transact(transaction, self._work, *args)
