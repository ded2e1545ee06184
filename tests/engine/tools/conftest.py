import pytest

from tests.standins.model import calling
from tests.standins.shop_api import ShopApi


@pytest.fixture
async def shop(site, model):
    """A shop's API, registered as "orders", and a model that makes the calls that it is told to."""
    model.script = calling
    async with ShopApi() as server:
        await server.register(site)
        yield server
