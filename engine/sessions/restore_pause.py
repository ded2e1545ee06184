"""The pause in which a restored installation starts, so that it reaches nobody before its owner has had a look."""

import asyncio
import logging

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, func, insert, select, update

from engine.base.retries import patiently
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Unavailable
from engine.sessions import leases
from engine.store import Store
from engine.store.tables import NOW
from engine.store.tables.config import installation
from engine.store.tables.sessions import IS_UNSENT, outbox

log = logging.getLogger(__name__)

LOOK_SECONDS = 1
PAUSED = (
    "The channels are paused after a restore: no polling, webhooks, deliveries, alerts or unfinished turns. "
    "An owner resumes them in the console, or with `stellwerk resume`."
)

_ROW = installation.c.name == "channel_pause"


class ChannelPause(Struct):
    restored_at: float
    report: list[str]
    """What the restore has repeated, what it could not, and what waits."""


def begin(conn: Connection, report: list[str]) -> ChannelPause:
    turns, unsent = leases.hold_back(conn), conn.scalar(select(func.count()).select_from(outbox).where(IS_UNSENT))
    if turns or unsent:
        report = [*report, f"These go on when you resume: undelivered messages: {unsent}, unfinished turns: {turns}."]
    pause = ChannelPause(conn.execute(select(NOW)).scalar_one(), report)
    conn.execute(delete(installation).where(_ROW))
    conn.execute(insert(installation).values(name="channel_pause", value=msgspec.json.encode(pause)))
    return pause


def find(conn: Connection) -> ChannelPause | None:
    stored = conn.scalar(select(installation.c.value).where(_ROW))
    return msgspec.json.decode(stored, type=ChannelPause) if stored else None


def end(conn: Connection, drop_undelivered: bool) -> bool:
    """End the pause, and tell whether there was one. Only what the backup held undelivered is dropped."""
    if not (pause := find(conn)):
        return False
    conn.execute(delete(installation).where(_ROW))
    leases.release_held_back(conn)
    if drop_undelivered:
        old = update(outbox).where(IS_UNSENT, outbox.c.created_at <= pause.restored_at)
        conn.execute(old.values(status="cancelled", outgoing=None))
    return True


class RestorePause(Service):
    """Whether this process may reach the outside by itself. Only a restore begins a pause, and no server runs then."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._over = asyncio.Event()

    @property
    def holds(self) -> bool:
        return not self._over.is_set()

    async def start(self, tasks: Tasks) -> None:
        if found := await self._store.read(find):
            log.warning("%s %s", PAUSED, " ".join(found.report))
            tasks.start(self._await_other_replicas())
        else:
            self._over.set()

    async def wait(self) -> None:
        await self._over.wait()

    def refuse(self) -> None:
        if self.holds:
            raise Unavailable("channels_paused", PAUSED, retry_after=60)

    async def end(self, drop_undelivered: bool) -> bool:
        """End the pause, and tell whether there was one."""
        ended = await self._store.configure(end, drop_undelivered)
        self._go_on()
        return ended

    async def _await_other_replicas(self) -> None:
        while await patiently(lambda: self._store.read(find)):
            await asyncio.sleep(LOOK_SECONDS)
        self._go_on()

    def _go_on(self) -> None:
        if self.holds:
            log.info("The channels have been resumed.")
            self._over.set()
