import pytest

from tests.channels.platforms.livechat import LiveChat


@pytest.fixture
def driver():
    return LiveChat
