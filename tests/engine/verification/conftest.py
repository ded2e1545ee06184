import pytest

from tests.actions import Till, obey
from tests.verification import Gate


@pytest.fixture
async def till(site, model):
    model.script = obey
    async with Till() as server:
        await server.register(site)
        yield server


@pytest.fixture
async def gate(site, till):
    async with Gate() as server:
        await server.register(site)
        yield server
