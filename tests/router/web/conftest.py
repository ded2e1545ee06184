import pytest

from tests.standins.website import Website
from tests.visitors import SECRET, widget


@pytest.fixture
async def website(site):
    """A site with the widget of a published agent."""
    await site.publish()
    async with Website(site.url) as shop:
        channel = await widget(site, allowed_origins=[shop.origin], identity_secret=SECRET, greeting="")
        shop.snippet = channel["snippet"]
        yield shop
