import pytest

from tests.command_line import CommandLine


@pytest.fixture
def cli(data_dir):
    return CommandLine(data_dir.parent)
