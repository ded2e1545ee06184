"""A server in a process of its own, and what it costs."""

import asyncio
import ctypes
import os
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import aiohttp
import psutil

from tests.site import ROOT

START_SECONDS = 120


class Program:
    """Its figures include its child processes."""

    def __init__(self, pid, seconds_to_ready):
        self.pid = pid
        self._process = psutil.Process(pid)
        self.seconds_to_ready = seconds_to_ready

    def cpu_seconds(self):
        family = self._family()
        ended = sum(t.children_user + t.children_system for t in map(psutil.Process.cpu_times, family))
        return ended + sum(time.clock_gettime(_cpu_clock(process.pid)) for process in family)

    def rss_mb(self):
        return sum(process.memory_info().rss for process in self._family()) / 2**20

    def most_rss_mb(self):
        """Since its start, and without its children."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 2**10

    def _family(self):
        return [self._process, *self._process.children(recursive=True)]


@asynccontextmanager
async def running(command, url, *, core=None, env=None):
    """Start `command`, and give its `Program` once `url`/healthz answers 200."""
    began = time.perf_counter()
    with on_core(core):
        process = await asyncio.create_subprocess_exec(*map(str, command), env=env, cwd=ROOT, stdout=subprocess.DEVNULL)
    try:
        async with aiohttp.ClientSession() as http, asyncio.timeout(START_SECONDS):
            while not await _is_healthy(http, url):
                assert process.returncode is None, f"{command} ended with {process.returncode}"
                await asyncio.sleep(0.005)
        yield Program(process.pid, time.perf_counter() - began)
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


@contextmanager
def on_core(core):
    """A process that is started inside stays on that core, with all its threads."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, before if core is None else {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def _cpu_clock(pid):
    """It counts nanoseconds, where psutil counts ticks of 10 ms."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0, f"Process {pid} has ended"
    return clock.value


async def _is_healthy(http, url):
    with suppress(aiohttp.ClientError):
        async with http.get(f"{url}/healthz") as response:
            return response.status == 200
    return False
