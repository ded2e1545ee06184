import pytest

from tests.channels.platforms.livechat import LiveChat


@pytest.fixture
async def platform():
    driver = LiveChat()
    async with driver.server:
        yield driver


@pytest.fixture
def api(platform):
    return platform.server


@pytest.fixture
async def line(platform, site):
    await site.publish(greeting=False)
    await platform.connect(site)
    return platform
