"""A small file system in memory, mounted in a namespace of its own, which ends with its process."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.programs import need

MEGABYTE = 2**20


class SmallDisk:
    def __init__(self, folder, pid):
        self.folder = folder
        """As a program sees it that `launcher` has started."""
        self.from_outside = Path(f"/proc/{pid}/root{folder}")
        self.launcher = ("nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials")

    def fill(self, leaving=0):
        """As another program would, such as a log. At no moment is less than `leaving` free through it."""
        with (self.from_outside / "filler").open("ab", buffering=0) as filler:
            surplus = shutil.disk_usage(self.from_outside).free - leaving
            if surplus < 0:
                filler.truncate(filler.tell() + surplus)
            else:
                filler.write(bytes(surplus))

    def fill_around(self, spared):
        """Take all that the named files leave, but for `spared` bytes, whether or not they are free just now."""
        filler, disk = self.from_outside / "filler", os.statvfs(self.from_outside)
        with filler.open("ab", buffering=0) as file, suppress(OSError):
            named = sum(each.stat().st_blocks * 512 for each in self.from_outside.rglob("*"))
            file.write(bytes(max(disk.f_blocks * disk.f_frsize - named - spared, 0)))

    def clear(self):
        (self.from_outside / "filler").unlink()


@contextmanager
def small_disk(folder, megabytes):
    mount = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && exec cat'
    command = [need("unshare", "install util-linux"), "--map-root-user", "--mount", "sh", "-c", mount, folder]
    folder.mkdir(exist_ok=True)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("This machine does not let a user mount a file system in a namespace.")
        yield SmallDisk(folder, holder.pid)
