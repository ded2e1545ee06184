import pytest

from tests.standins.tools import Till, ToolServer


@pytest.fixture
async def till():
    async with Till() as server:
        yield server


@pytest.fixture(scope="session")
def tool_server():
    with ToolServer() as server:
        yield server


@pytest.fixture
def cashier(site, till, tool_server):
    """Publishes an agent that has the tools of a real MCP server."""

    async def publish(**draft):
        await tool_server.register(site, till)
        return await site.agent(tools={"till": ["pay", "look", "export", "stock.count"]}, **draft)

    return publish
