import pytest

from tests.channels.platforms.livedesk import PLATFORMS


@pytest.fixture(params=PLATFORMS, ids=lambda driver: driver.kind)
def driver(request):
    return request.param
