import pytest

from tests.site import Site


@pytest.fixture
def store_kind():
    return "postgres"


@pytest.fixture
def with_redis():
    return True


@pytest.fixture
def settings(settings, redis, with_redis):
    return {**settings, "redis_url": redis.url} if with_redis else settings


@pytest.fixture
async def other(site, model, settings):
    """A second replica beside `site`."""
    async with Site(model, **settings).running() as running:
        yield running
