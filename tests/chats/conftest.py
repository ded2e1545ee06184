import pytest

from tests.chats.chats import Chat
from tests.engine.conftest import till, tool_server  # noqa: F401


@pytest.fixture
async def chat(site):
    return await Chat.start(site)
