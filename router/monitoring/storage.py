"""Watches the database and its disk, and alerts while there is still room."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from engine.backup import scratch
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Unavailable
from engine.store import Alert, Outage, Reason, Store, alerts, outage, reserve

log = logging.getLogger(__name__)

READY_SECONDS = 2
LOOK_SECONDS = 2
REMIND_SECONDS = 6 * 3600
LOW_BYTES = 2 * 10**9
LOW_SHARE = 0.2
"""The disk is nearly full when less than this share and less than `LOW_BYTES` are free."""

_ADVICE = "Make room on it, or delete sessions, archives or contacts."


class Condition(Struct, omit_defaults=True):
    state: Literal["ok", "disk_low"] | Reason
    detail: str
    free_bytes: int | None = None
    """On SQLite's disk, beside the reserve."""


class Storage(Service):
    def __init__(self, store: Store, data_dir: Path) -> None:
        self._store = store
        self._data_dir = data_dir
        self._state = "ok"

    async def start(self, tasks: Tasks) -> None:
        await self._store.keep_reserve()
        await asyncio.to_thread(scratch.remove_abandoned, self._data_dir)
        if self._store.space():
            tasks.every(LOOK_SECONDS, self.look)

    async def require_writable(self) -> None:
        try:
            async with asyncio.timeout(READY_SECONDS):
                await self._store.check()
        except TimeoutError as error:
            raise outage(error) from None

    async def condition(self) -> Condition:
        space = self._store.space()
        free = space.free if space else None
        try:
            await self.require_writable()
        except Outage as error:
            reason = error.details["reason"]
            return Condition(reason, f"{error.message} {_ADVICE}" if reason == "disk_full" else error.message, free)
        if not space:
            return Condition("ok", "PostgreSQL takes writes.")
        left = f"{space.free / 1e6:,.0f} of {space.total / 1e6:,.0f} MB are free."
        if space.free < min(LOW_BYTES, space.total * LOW_SHARE):
            return Condition("disk_low", f"The database's disk is nearly full: {left} {_ADVICE}", free)
        return Condition("ok", f"On the database's disk, {left}", free)

    async def look(self) -> None:
        """The log tells each change. An alert is repeated only after `REMIND_SECONDS`."""
        found = await self.condition()
        if found.state != self._state:
            log.log(logging.INFO if found.state == "ok" else logging.WARNING, "%s", found.detail)
            self._state = found.state
        if found.state != "ok" and not await self._store.read(alerts.is_quiet, subject := f"disk:{found.state}"):
            with suppress(Unavailable), reserve.allowed():
                await self._store.write(alerts.sound, subject, Alert("disk", found.detail, "/"), REMIND_SECONDS)
