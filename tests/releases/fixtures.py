"""The latest release's shop as fixtures. `tests/conftest.py` offers them to every test."""

import pytest

from tests import releases
from tests.outside import standing_in


@pytest.fixture
async def outside():
    async with standing_in() as servers:
        yield servers


@pytest.fixture
def data_dir(tmp_path):
    """The latest release's shop, where `cli` finds it."""
    releases.unpack(releases.versions()[-1], tmp_path / "shop/data")
    return tmp_path / "shop/data"


@pytest.fixture
def held():
    return releases.held(releases.versions()[-1])


@pytest.fixture
def key(data_dir):
    return (data_dir / "encryption-key").read_text().strip()
