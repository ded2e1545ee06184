import pytest

from tests.engine.chats.chats import Chat


@pytest.fixture
async def chat(site):
    return await Chat.start(site)
