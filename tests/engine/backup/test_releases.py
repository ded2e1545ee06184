from importlib.metadata import version

import pytest

from tests import releases
from tests.releases import shop


@pytest.mark.parametrize("release", releases.versions())
async def test_the_data_folder_of_each_release_opens_whole(release, outside, tmp_path):
    releases.unpack(release, tmp_path)
    await shop.check(outside, releases.held(release), data_dir=tmp_path)


def test_this_version_has_left_one():
    assert version("stellwerk") in releases.versions(), "Run `python -m tests.releases`."
