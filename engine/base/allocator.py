"""Settings that keep glibc from holding on to freed memory. Other C libraries have no such habit."""

import ctypes
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def return_large_blocks() -> None:
    """Left to itself, glibc raises both thresholds with each large block, and then keeps up to 64 MB a thread."""
    _set(_M_MMAP_THRESHOLD, 2**20)
    _set(_M_TRIM_THRESHOLD, 2 * 2**20)


def share_one_heap() -> None:
    """Have all threads share one heap, so that each can use what the last has freed. For threads that work in turn."""
    _set(_M_ARENA_MAX, 1)


def _set(parameter: int, value: int) -> None:
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(parameter, value)
