import pytest

from tests.command_line import CommandLine


@pytest.fixture
def cli(site, tmp_path):
    return CommandLine(tmp_path, site)
