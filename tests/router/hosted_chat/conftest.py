import pytest

from tests.standins.app_server import AppServer
from tests.tool_chats import ToolChat


@pytest.fixture
async def shop():
    async with AppServer() as server:
        yield server


@pytest.fixture
async def chat(shop, site):
    return await ToolChat.start(site, server=shop)
