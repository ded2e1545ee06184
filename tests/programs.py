"""Outside programs that some tests need."""

import os
import shutil
import socket
from contextlib import suppress
from functools import cache
from itertools import cycle, islice

import pytest

_BLOCK = 200


def need(name, advice, *more_folders):
    """The program's path. Without it the test is skipped, but in CI it fails."""
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, more_folders)]))
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: {advice}")
    return path


def free_port():
    """One that stays free, even while its server restarts. The kernel gives out none so low by itself."""
    for port in islice(_own_ports(), _BLOCK):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


@cache
def _own_ports():
    """A block is this process's for as long as it holds the block's first port, so workers never choose the same."""
    for first in range(20_000, 32_000, _BLOCK):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", first)).detach()
            return cycle(range(first + 1, first + _BLOCK))
    raise OSError("No block of ports is free.")
