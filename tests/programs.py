"""Outside programs that some tests need."""

import os
import shutil
import socket

import pytest


def need(name, advice, *more_folders):
    """The program's path. Without it the test is skipped, but in CI it fails."""
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, more_folders)]))
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: {advice}")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
