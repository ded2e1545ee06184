import pytest

from tests.channels.platforms.telegram import Telegram


@pytest.fixture
def driver():
    return Telegram
