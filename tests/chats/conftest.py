import pytest

from tests.chats.chats import Chat


@pytest.fixture
async def chat(site):
    return await Chat.start(site)
