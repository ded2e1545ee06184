import asyncio
import gc
import logging
import shutil
import time
from types import SimpleNamespace

import pytest
import uvicorn.server
import uvloop
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from hypothesis.internal.conjecture import providers

from engine.base import redaction
from engine.base.units import DAY
from engine.store import open_store
from tests.actions import till  # noqa: F401
from tests.browser import browser, bundles  # noqa: F401
from tests.channels.fixtures import api, driver, line, platform, refunds, telegram  # noqa: F401
from tests.channels.platforms.slack import EventsApi
from tests.postgres import Postgres
from tests.redis_server import Redis
from tests.releases.fixtures import data_dir, held, key, outside  # noqa: F401
from tests.site import ENCRYPTION_KEY, Process, Site
from tests.standins.model import Model, calling
from tests.standins.receiver import Receiver
from tests.timing import patient_with_services, stalls_left_out, time_runs_out  # noqa: F401

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")
# Hypothesis would also draw the constants of our modules, as far as earlier tests happen to have imported them.
providers._get_local_constants = lambda: providers._local_constants

# uvicorn sleeps for up to 0.2 s on its way down, which is longer than most tests take.
uvicorn.server.asyncio = SimpleNamespace(**vars(asyncio) | {"sleep": lambda seconds: asyncio.sleep(seconds / 5)})


def pytest_asyncio_loop_factories(config, item):
    return {"uvloop": uvloop.new_event_loop}


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run on PostgreSQL the tests that else use SQLite alone")
    parser.addoption("--firefox", action="store_true", help="use the system's Firefox in place of Chromium")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--postgres"):
        on_a_store = [item for item in items if "store_kind" in item.fixturenames]
        items[:] = [
            item for item in on_a_store if not any(map(item.get_closest_marker, ("both_stores", "sqlite_only")))
        ]


def pytest_collection_finish():
    gc.freeze()  # With every library imported, each full collection would stall the servers in this process.


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_stores") and "store_kind" in metafunc.fixturenames:
        metafunc.parametrize("store_kind", ["sqlite", "postgres"])


@pytest.fixture(autouse=True)
def no_earlier_secrets(monkeypatch):
    """A process never forgets a secret, so one test's password would be blanked in another's messages."""
    monkeypatch.setattr(redaction, "_known", {})


@pytest.fixture
def store_kind(request):
    return "postgres" if request.config.getoption("--postgres") else "sqlite"


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """An empty database with the schema, which is quicker to copy than to make."""
    folder = tmp_path_factory.mktemp("migrated")

    async def create():
        await (await open_store(folder)).close()

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(create())
    return folder / "stellwerk.db"


@pytest.fixture
async def settings(request, store_kind, tmp_path, migrated_sqlite):
    """The settings of a new installation. Override the fixture to add to them."""
    if (left_today := -time.time() % DAY) < 60:  # Budgets and figures begin anew at midnight.
        await asyncio.sleep(left_today + 0.1)
    folder = tmp_path / "data"
    if store_kind == "postgres":
        request.getfixturevalue("patient_with_services")
        url = await request.getfixturevalue("postgres").new_database()
        return {"data_dir": folder, "database_url": url, "encryption_key": ENCRYPTION_KEY}
    folder.mkdir()
    shutil.copy(migrated_sqlite, folder)
    return {"data_dir": folder}


@pytest.fixture
async def model():
    async with Model() as server:
        yield server


@pytest.fixture
async def receiver():
    async with Receiver() as server:
        yield server


@pytest.fixture
async def site(model, settings, caplog):
    """A server in this process. A traceback in its log fails the test."""
    with stalls_left_out():
        async with Site(model, **settings).running() as running:
            yield running
    faults = [r for r in caplog.get_records("call") if r.exc_info and r.levelno >= logging.ERROR]
    assert not faults, [record.getMessage() for record in faults]


@pytest.fixture
async def process(model, settings):
    """The real `stellwerk serve`."""
    async with Process(model, **settings).running() as running:
        yield running
    assert "Traceback" not in running.log


@pytest.fixture
def obedient_model(model):
    """It makes the tool calls that a message asks for."""
    model.script = calling


@pytest.fixture
async def slack():
    events_api = EventsApi()
    async with events_api.server:
        yield events_api
