"""SQLite with group commit: one thread runs all waiting transactions and syncs the disk once for them."""

import asyncio
import queue
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate

import filelock
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError

from engine.errors import StartError, Unavailable
from engine.store import reserve, residue
from engine.store.disk_space import DiskSpace
from engine.store.interface import Outage, P, Space, Store, T, outage, unavailable
from engine.store.migrate import migrate

READERS = 4
LARGEST_BATCH = 256
SCRUB_PATIENCE_SECONDS = 30
RECLAIM_SECONDS = 1

_PASSING_FAULTS = (OperationalError, sqlite3.OperationalError)

# Without an adapter, the driver searches for one at each such value, and a turn writes about a hundred of them.
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(type(None), lambda _: None)


@dataclass(slots=True)
class _Job:
    work: Callable[[Connection], Any]
    then: Callable[[Any], None] | None
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None
    outside_transaction: bool = False
    may_use_reserve: bool = False


class SqliteStore(Store):
    shared = False
    alone = True

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._file_lock = claim(path)
        # Open to the end: closing any descriptor of the file would drop all of SQLite's locks on it.
        self._file = path.resolve().open("r+b", buffering=0)
        self._disk = DiskSpace(self._file)
        url = URL.create("sqlite", database=str(path.absolute()))
        # The driver must not begin or commit by itself: a released savepoint would outlive a rollback.
        self._engine = create_engine(url, isolation_level="AUTOCOMMIT", pool_size=READERS + 1, hide_parameters=True)
        event.listen(self._engine, "connect", _prepare)
        try:
            with self._engine.connect() as conn:
                # Alembic alters a table by copying and dropping it, which would delete all rows that hang on it.
                conn.exec_driver_sql("PRAGMA foreign_keys=OFF")
                conn.exec_driver_sql("BEGIN IMMEDIATE")
                migrate(conn)
                conn.exec_driver_sql("COMMIT")
                conn.exec_driver_sql("PRAGMA foreign_keys=ON")
        except (DatabaseError, StartError) as error:
            cause = "its disk is full." if self._disk.is_full() else getattr(error, "orig", error)
            self._release()
            raise StartError(f"The database {path} cannot be opened: {cause}") from None
        self._loop = asyncio.get_running_loop()
        self._closed = False
        self._scrubbing = asyncio.Lock()
        self._jobs: queue.SimpleQueue[list[_Job] | None] = queue.SimpleQueue()
        self._new_jobs: list[_Job] = []
        self._readers = ThreadPoolExecutor(READERS, "store-reader")
        self._writer = threading.Thread(target=self._write_forever, name="store-writer", daemon=True)
        self._writer.start()

    def submit(self, work: Callable[[Connection], T], then: Callable[[T], None] | None = None) -> asyncio.Future[T]:
        return self._queue(_Job(work, then, self._loop.create_future(), may_use_reserve=reserve.is_allowed()))

    def _queue(self, job: _Job) -> asyncio.Future[Any]:
        if self._closed:
            job.future.set_exception(unavailable(RuntimeError("The store is closed.")))
            return job.future
        if not self._new_jobs:
            self._loop.call_soon(self._hand_over)
        self._new_jobs.append(job)
        return job.future

    def _hand_over(self) -> None:
        """The writer gets a whole round of the event loop at once, or it would wake and commit for the first job."""
        jobs, self._new_jobs = self._new_jobs, []
        for start in range(0, len(jobs), LARGEST_BATCH):
            self._jobs.put(jobs[start : start + LARGEST_BATCH])

    async def read(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with self._engine.connect() as conn:
                raw = _driver(conn)
                raw.execute("BEGIN")
                try:
                    return work(conn, *args, **kwargs)
                finally:
                    raw.rollback()

        try:
            return await self._loop.run_in_executor(self._readers, run)
        except _PASSING_FAULTS as error:
            raise _refusal(error) from error

    async def configure(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.submit(lambda conn: work(conn, *args, **kwargs), self._forget_lookups)

    async def check(self) -> None:
        if self._disk.is_full():
            raise outage(None, "disk_full")

    def space(self) -> Space:
        return self._disk.space()

    async def keep_reserve(self) -> None:
        await self._between_transactions(self._disk.keep_reserve)

    async def scrub(self) -> None:
        async with self._scrubbing:
            wipe = residue.Wipe(self._file)
            try:
                reached, moved_at = 0, self._loop.time()
                while not await self._between_transactions(wipe.step):
                    if wipe.pages_done > reached:
                        reached, moved_at = wipe.pages_done, self._loop.time()
                    elif self._loop.time() - moved_at > SCRUB_PATIENCE_SECONDS:
                        raise unavailable(TimeoutError("A reader kept the write-ahead log from being emptied."))
                    else:
                        await asyncio.sleep(0.25)
            finally:
                await self._between_transactions(wipe.end)

    def _between_transactions(self, work: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        future = self._loop.create_future()
        return self._queue(
            _Job(lambda conn: work(_driver(conn)), None, future, outside_transaction=True, may_use_reserve=True)
        )

    async def close(self) -> None:
        self._closed = True
        self._hand_over()
        self._jobs.put(None)
        await asyncio.to_thread(self._writer.join)
        await asyncio.to_thread(self._readers.shutdown)
        self._release()

    def _release(self) -> None:
        self._engine.dispose()
        self._disk.close()
        self._file.close()
        self._file_lock.release()

    def _write_forever(self) -> None:
        with self._engine.connect() as conn:
            next_reclaim = 0.0
            while True:
                if time.monotonic() >= next_reclaim:
                    self._disk.reclaim(_driver(conn))
                    next_reclaim = time.monotonic() + RECLAIM_SECONDS
                try:
                    taken = [self._jobs.get(timeout=RECLAIM_SECONDS)]
                except queue.Empty:
                    continue
                while not self._jobs.empty() and sum(len(jobs or ()) for jobs in taken) < LARGEST_BATCH:
                    taken.append(self._jobs.get())
                if batch := [job for jobs in taken for job in jobs or ()]:
                    self._write(conn, batch)
                    self._loop.call_soon_threadsafe(_settle, batch)
                if None in taken:
                    return

    def _write(self, conn: Connection, batch: list[_Job]) -> None:
        """Jobs that find the disk full are refused, unless they may use the reserve."""
        disk, raw, lacking = self._disk, _driver(conn), batch
        for _ in range(2):  # Emptying a large log may free enough space for a second attempt.
            if disk.ran_out:
                break
            if not (lacking := _run(conn, lacking, disk.require_for_log)):
                return
            disk.ran_out = True
            disk.reclaim(raw)
        for job in lacking:
            job.error = job.error or outage(None, "disk_full")
        if allowed := [job for job in lacking if job.may_use_reserve]:
            disk.ran_out = True
            with disk.on_reserve(raw):
                # SQLite can report an earlier lack of room once more, in the next transaction.
                _run(conn, _run(conn, allowed, lambda: None), lambda: None)
            disk.reclaim(raw)


def claim(path: Path) -> filelock.BaseFileLock:
    """Take the lock that keeps other Stellwerk processes off the database, and create its file if need be."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = filelock.FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False)
        lock.acquire()
        path.touch(mode=0o600)
    except filelock.Timeout:
        raise StartError(
            f"Another Stellwerk process is using {path}. Stop it, or use PostgreSQL for several replicas."
        ) from None
    except OSError as error:
        raise StartError(f"The data folder {path.parent} cannot be used: {error.strerror}.") from None
    return lock


def _prepare(raw: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        raw.execute(f"PRAGMA {pragma}")


def _driver(conn: Connection) -> sqlite3.Connection:
    raw = conn.connection.driver_connection
    assert isinstance(raw, sqlite3.Connection)
    return raw


def _run(conn: Connection, batch: list[_Job], before_commit: Callable[[], None]) -> list[_Job]:
    """Run the batch, and return the jobs that found the disk full."""
    for job in batch:
        job.error = None
    if transactions := [job for job in batch if not job.outside_transaction]:
        _commit(conn, transactions, before_commit)
    for job in batch:
        if job.outside_transaction:
            _run_outside_transaction(conn, job)
    return [job for job in batch if _lacks_room(job.error)]


def _commit(conn: Connection, batch: list[_Job], before_commit: Callable[[], None]) -> None:
    """Commit the jobs together. One that fails is taken back alone; a failed commit fails them all."""
    raw = _driver(conn)
    try:
        raw.execute("BEGIN IMMEDIATE")
        for job in batch:
            raw.execute("SAVEPOINT job")
            try:
                job.result = job.work(conn)
            except Exception as error:
                if not raw.in_transaction:  # A full disk ends the whole transaction.
                    raise
                job.error = _refusal(error) if isinstance(error, _PASSING_FAULTS) else error
                raw.execute("ROLLBACK TO job")
            raw.execute("RELEASE job")
        before_commit()
        raw.execute("COMMIT")
    except Exception as error:
        with suppress(sqlite3.Error):  # The thread must live on. The next batch then fails, and tries again.
            raw.rollback()
        for job in batch:
            job.error = _refusal(error)


def _run_outside_transaction(conn: Connection, job: _Job) -> None:
    try:
        job.result = job.work(conn)
    except (sqlite3.Error, OSError) as error:
        job.error = _refusal(error)


def _refusal(error: Exception) -> Unavailable:
    code = getattr(getattr(error, "orig", error), "sqlite_errorcode", None)
    if isinstance(error, Outage):
        return error
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE):
        return outage(error, "disk_full")
    return outage(error, "locked") if code == sqlite3.SQLITE_BUSY else unavailable(error)


def _lacks_room(error: Exception | None) -> bool:
    return isinstance(error, Outage) and error.details["reason"] == "disk_full"


def _settle(batch: list[_Job]) -> None:
    for job in batch:
        if job.then and not job.error:
            try:
                job.then(job.result)
            except Exception as error:
                job.error = error
        if job.future.cancelled():
            continue
        if isinstance(job.error, StopIteration):  # A future refuses this error, which would end the loop.
            job.future.set_exception(RuntimeError("A transaction raised StopIteration."))
        elif job.error:
            job.future.set_exception(job.error)
        else:
            job.future.set_result(job.result)
