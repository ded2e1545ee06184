"""Transactions, group commit and the schema."""

import asyncio
import shutil
import threading
from contextlib import asynccontextmanager

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import bindparam, func, insert, select, text, update

from engine.errors import Conflict, StartError, Unavailable
from engine.store import migrate, open_store, upsert
from engine.store.query import Query
from engine.store.tables import NOW, is_declared, whole_schema
from engine.store.tables.config import agents, installation, snapshots

both_stores = pytest.mark.both_stores


def open_with(settings):
    return open_store(settings["data_dir"], settings.get("database_url"))


@asynccontextmanager
async def opened(settings):
    store = await open_with(settings)
    try:
        yield store
    finally:
        await store.close()


@pytest.fixture
async def store(settings):
    async with opened(settings) as store:
        yield store


def put(conn, name, value=b"", error=None):
    conn.execute(insert(installation).values(name=name, value=value))
    if error:
        raise error
    return name


def names(conn):
    return sorted(conn.scalars(select(installation.c.name)))


def run(conn, statement):
    conn.execute(text(statement))


class Pause:
    """A transaction that keeps SQLite's writer busy until it is told to go on."""

    def __init__(self):
        self.reached, self.go = threading.Event(), threading.Event()

    def __call__(self, conn):
        self.reached.set()
        assert self.go.wait(30)

    async def begin(self, store):
        self.done = store.submit(self)
        await self.wait()
        return self

    async def wait(self):
        assert await asyncio.to_thread(self.reached.wait, 30)


@both_stores
async def test_a_failure_takes_back_its_own_writes_and_no_others(store):
    pause = None if store.shared else await Pause().begin(store)
    waiting = [
        store.submit(lambda conn: put(conn, "a")),
        store.submit(lambda conn: put(conn, "refused", error=Conflict("no", "No."))),
        store.submit(lambda conn: (put(conn, "twice"), put(conn, "twice"))),
        store.submit(lambda conn: put(conn, "stopped", error=StopIteration())),
        store.submit(lambda conn: put(conn, "b")),
    ]
    if pause:
        pause.go.set()
    results = await asyncio.gather(*waiting, return_exceptions=True)
    assert [type(r).__name__ for r in results] == ["str", "Conflict", "IntegrityError", "RuntimeError", "str"]
    assert await store.read(names) == ["a", "b"]


@pytest.mark.sqlite_only
async def test_waiting_transactions_share_one_commit_and_show_nothing_before_it(store):
    first, last, told = await Pause().begin(store), Pause(), []
    waiting = [store.submit(lambda conn, n=n: put(conn, f"{n:02}"), told.append) for n in range(20)]
    store.submit(last)
    first.go.set()
    await last.wait()
    assert await store.read(names) == told == []
    assert not any(future.done() for future in waiting)
    last.go.set()
    assert await asyncio.gather(*waiting) == told == await store.read(names)
    assert len(told) == 20


@both_stores
@pytest.mark.sqlite_only
async def test_a_commit_that_fails_releases_no_result(store):
    def orphan(conn):
        if store.shared:
            run(conn, "ALTER TABLE snapshots ALTER CONSTRAINT snapshots_agent_fk DEFERRABLE INITIALLY DEFERRED")
        else:
            run(conn, "PRAGMA defer_foreign_keys=ON")
        conn.execute(insert(snapshots).values(id="x", agent="nobody", body="", note="", author="", created_at=0))
        reached.append(put(conn, "lost"))

    reached, told = [], []
    with pytest.raises(Exception, match=r"foreign key|cannot be used"):
        await store.submit(orphan, told.append)
    await store.write(put, "next")
    assert (reached, told, await store.read(names)) == (["lost"], [], ["next"])


@both_stores
async def test_a_write_goes_through_when_its_caller_stops_waiting(store):
    told = asyncio.Event()
    store.submit(lambda conn: put(conn, "kept"), lambda _: told.set()).cancel()
    await told.wait()
    assert await store.read(names) == ["kept"]


@both_stores
async def test_a_lookup_sees_a_change_of_configuration_at_once(store):
    assert await store.lookup(names) == []
    await store.configure(put, "new")
    assert await store.lookup(names) == ["new"]


@pytest.mark.sqlite_only
async def test_sqlite_syncs_every_commit_and_keeps_its_files_private(store, tmp_path):
    def pragmas(conn):
        return [conn.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous", "foreign_keys")]

    assert await store.write(pragmas) == ["wal", 2, 1]
    folder = tmp_path / "odd ?#%20 näme"
    async with opened({"data_dir": folder}):
        modes = {path.stat().st_mode & 0o777 for path in folder.glob("stellwerk.db*")}
        assert (folder.stat().st_mode & 0o777, modes) == (0o700, {0o600})
    assert (folder / "stellwerk.db").stat().st_size


@pytest.mark.sqlite_only
async def test_a_second_opener_of_sqlite_is_refused_until_the_first_has_closed(settings):
    async with opened(settings) as first:
        with pytest.raises(StartError, match="Another Stellwerk process"):
            await open_with(settings)
        await first.write(put, "mine")
    with pytest.raises(Unavailable):
        await first.write(put, "late")
    async with opened(settings) as second:
        assert await second.read(names) == ["mine"]


@pytest.mark.sqlite_only
async def test_a_full_disk_gives_503_stores_nothing_and_passes(site, model):
    agent, store = await site.agent(), site.app.engine.store
    await agent.ask("before")
    await store.write(run, "PRAGMA max_page_count=1")  # SQLite then fails as it does on a full disk.
    response = await agent.post("x" * 60_000)
    assert (response.status_code, response.json()["error"]["code"]) == (503, "store_unavailable")
    assert response.headers["Retry-After"] and response.json()["error"]["reason"] == "disk_full"
    assert len(await agent.history()) == 2
    await store.write(run, "PRAGMA max_page_count=1000000")
    assert await agent.ask("after") == "You said: after"
    assert model.exchanges[-1].texts() == ["before", "after"]


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_postgres_recovers_from_lost_connections(store):
    query = Query(select(installation.c.name).where(installation.c.name == bindparam("name")))
    await asyncio.gather(*(store.write(put, str(n)) for n in range(4)))
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    await store.write(run, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    with pytest.raises(Unavailable):
        await store.write(
            Query(select(func.pg_terminate_backend(func.pg_backend_pid(), bindparam("wait")))), {"wait": 0}
        )
    for _ in range(6):
        assert (await store.write(query, {"name": "1"}))[0][0] == "1"


@both_stores
async def test_a_query_gives_what_sqlalchemy_gives(store):
    add = Query(lambda conn: upsert(conn, agents).values(updated_at=NOW).on_conflict_do_nothing())
    bump = Query(
        update(agents)
        .where(agents.c.name == bindparam("who"))
        .values(revision=agents.c.revision + 1)
        .returning(agents.c.revision)
    )
    some = select(agents, agents.c.revision > 1).where(agents.c.name >= bindparam("least"), agents.c.name != "c")

    def work(conn):
        add.many(conn, [])
        add.many(conn, [{"name": n, "draft": {"ü": [n, None]}, "revision": 1} for n in "abbc"])
        assert [list(row) for row in bump(conn, {"who": "b", "live_snapshot_id": None})] == [[2]]
        assert not bump(conn, {"who": "nobody", "live_snapshot_id": "x"})
        ordered = some.order_by(agents.c.name)
        return Query(ordered)(conn, {"least": "a"}), conn.execute(ordered, {"least": "a"}).all()

    quick, usual = await store.write(work)
    assert repr([list(row) for row in quick]) == repr([list(row) for row in usual])
    assert [(row[1], row[-1]) for row in quick] == [({"ü": ["a", None]}, False), ({"ü": ["b", None]}, True)]


@both_stores
async def test_a_query_writes_the_columns_of_each_call_and_each_row(store):
    add = Query(insert(agents).values(draft={}, revision=1, updated_at=NOW))
    change = Query(update(agents).where(agents.c.name == bindparam("who")))

    def work(conn):
        add(conn, {"name": "a"})
        add(conn, {"name": "b", "monthly_budget": 2})
        add.many(conn, [{"name": "c"}, {"name": "d", "monthly_budget": 4}, {"name": "e"}])
        change(conn, {"who": "a", "revision": 2})
        change(conn, {"who": "c", "revision": 3, "monthly_budget": 3})
        return conn.execute(select(agents.c.revision, agents.c.monthly_budget).order_by(agents.c.name)).all()

    assert await store.write(work) == [(2, None), (1, 2), (3, 3), (1, 4), (1, None)]


@both_stores
async def test_the_migrations_make_the_declared_schema(store):
    def differences(conn):
        options = {"include_name": is_declared, "compare_server_default": True}
        return compare_metadata(MigrationContext.configure(conn, opts=options), whole_schema())

    assert await store.read(differences) == []
    applied = await store.read(lambda conn: conn.scalars(text("SELECT * FROM alembic_version")).all())
    assert applied == migrate.revisions()[-1:]


@both_stores
async def test_a_database_of_a_newer_release_is_refused_and_left_alone(store, settings):
    await store.write(run, "UPDATE alembic_version SET version_num = '9999'")
    await store.close()
    for _ in range(2):
        with pytest.raises(StartError, match=r"cannot be opened: it was written by a newer release.*9999"):
            await open_with(settings)


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    def add(*statements):
        folder = shutil.copytree(migrate.FOLDER, tmp_path / "migrations")
        head = f"import sqlalchemy as sa\nfrom alembic import op\nrevision = '9999'\ndown_revision = {latest!r}\n"
        (folder / "versions/9999_next.py").write_text(head + "\n    ".join(["def upgrade():", *statements]))
        monkeypatch.setattr(migrate, "FOLDER", folder)

    latest = migrate.revisions()[-1]
    return add


@pytest.mark.sqlite_only
async def test_a_migration_that_copies_a_table_keeps_the_rows_that_hang_on_it(site, add_migration):
    agent = await site.agent()
    await agent.ask("remember this")
    add_migration(
        "with op.batch_alter_table('agents', recreate='always') as table:",
        "    table.add_column(sa.Column('more', sa.Text))",
    )
    await site.restart()
    assert len(await agent.history()) == 2


@both_stores
async def test_a_migration_that_fails_changes_nothing(settings, add_migration, monkeypatch):
    add_migration("op.drop_table('installation')", "op.drop_table('missing')")
    with pytest.raises(StartError, match="missing"):
        await open_with(settings)
    monkeypatch.undo()
    async with opened(settings) as store:
        assert await store.read(lambda conn: conn.scalar(select(func.count()).select_from(installation))) == 0


async def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "stellwerk.db").write_text("notes " * 100)
    with pytest.raises(StartError, match="not a database"):
        await open_store(tmp_path)
    assert (tmp_path / "stellwerk.db").read_text() == "notes " * 100


@pytest.mark.sqlite_only
async def test_scrubbing_leaves_nothing_deleted_in_the_files(store, settings):
    await asyncio.gather(*(store.write(put, f"private-{n}", b"x" * n) for n in range(300)))
    await asyncio.gather(store.write(run, "DELETE FROM installation"), store.scrub(), store.write(put, "kept"))
    assert await store.read(names) == ["kept"]
    assert not any(b"private" in path.read_bytes() for path in settings["data_dir"].glob("stellwerk.db*"))
