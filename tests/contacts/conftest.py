import pytest

from tests.channels.platforms.slack import EventsApi
from tests.standins.model import calling


@pytest.fixture(autouse=True)
def obedient_model(model):
    model.script = calling


@pytest.fixture
async def slack():
    driver = EventsApi()
    async with driver.server:
        yield driver
