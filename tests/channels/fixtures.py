"""Platforms for tests. `tests/conftest.py` offers these fixtures to every test."""

import pytest

from tests.actions import draft
from tests.channels.platforms import drivers
from tests.channels.platforms.telegram import Telegram
from tests.options import WITH_OPTIONS


@pytest.fixture(params=drivers(), ids=lambda driver: driver.label())
def driver(request):
    """Each in turn. Override the fixture to choose."""
    return request.param


@pytest.fixture
async def platform(driver):
    platform = driver()
    async with platform.server:
        yield platform


@pytest.fixture
def api(platform):
    """The platform's stand-in."""
    return platform.server


@pytest.fixture
async def line(platform, site):
    """The platform, connected to a published agent."""
    await site.publish(greeting=False)
    await platform.connect(site)
    return platform


@pytest.fixture
async def refunds(site, till):
    """The till of a published agent that shows options, and asks before each refund."""
    await site.publish(greeting=False, **WITH_OPTIONS, **draft(confirm="Refund {amount} EUR?"))
    return till


@pytest.fixture
async def telegram():
    """For a test that needs some platform, and is not about it."""
    platform = Telegram()
    async with platform.server:
        yield platform
