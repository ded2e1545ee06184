from contextlib import AsyncExitStack

import pytest

from tests.manual.reader import Reader
from tests.site import ADMIN_TOKEN
from tests.standins.responses import ResponsesModel


@pytest.fixture
async def model():
    async with ResponsesModel() as server:
        yield server


@pytest.fixture
async def reader(site, model, tmp_path):
    """Has done the quickstart: version 1 of the agent "shop" is live, and the command is on the path."""
    await site.profile(model="gpt-6-luna")
    await site.publish(greeting=False)
    reader = Reader(tmp_path, site.port, model)
    reader.env["STELLWERK_ADMIN_TOKEN"] = ADMIN_TOKEN
    reader.env["PATH"] = f"{tmp_path}/.venv/bin:{reader.env['PATH']}"
    return reader


@pytest.fixture
async def started():
    """Starts a platform's stand-in for the rest of the test."""
    async with AsyncExitStack() as stack:

        async def start(platform):
            await stack.enter_async_context(platform.server)
            return platform

        yield start
