import pytest

from tests.actions import till  # noqa: F401  # In place of the MCP server's, which the engine's other tests get.
from tests.verification import Gate


@pytest.fixture
async def gate(site, till):  # noqa: F811
    async with Gate() as server:
        await server.register(site)
        yield server
