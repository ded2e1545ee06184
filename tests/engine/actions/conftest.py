import pytest

from tests.actions import Till, obey


@pytest.fixture
async def till(site, model):
    model.script = obey
    async with Till() as server:
        await server.register(site)
        yield server
