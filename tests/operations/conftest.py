import pytest

from tests import releases
from tests.command_line import CommandLine
from tests.outside import standing_in


@pytest.fixture
async def outside():
    async with standing_in() as servers:
        yield servers


@pytest.fixture
def data_dir(tmp_path):
    """The latest release's shop, where a command in `tmp_path` finds it."""
    releases.unpack(releases.versions()[-1], tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture
def held():
    return releases.held(releases.versions()[-1])


@pytest.fixture
def key(data_dir):
    return (data_dir / "encryption-key").read_text().strip()


@pytest.fixture
def cli(tmp_path):
    return CommandLine(tmp_path)
