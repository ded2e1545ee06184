import pytest

from tests.channels.platforms.telegram import Telegram


@pytest.fixture
async def telegram():
    driver = Telegram()
    async with driver.server:
        yield driver


@pytest.fixture
def api(telegram):
    return telegram.server


@pytest.fixture
async def bot(telegram, site):
    """Connected by webhook to a published agent."""
    await site.publish(greeting=False)
    await telegram.connect(site)
    return telegram
