import pytest

from tests.channels.platforms.livedesk import PLATFORMS


@pytest.fixture(params=PLATFORMS, ids=lambda driver: driver.kind)
def driver(request):
    return request.param


@pytest.fixture
async def platform(driver):
    platform = driver()
    async with platform.server:
        yield platform


@pytest.fixture
def api(platform):
    return platform.server


@pytest.fixture
async def line(platform, site):
    await site.publish(greeting=False)
    await platform.connect(site)
    return platform
