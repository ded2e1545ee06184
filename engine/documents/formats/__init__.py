"""One module for each format, with `read(job, progress)` that gives a `Document`."""

from collections.abc import Callable

Report = Callable[[float], None]
"""Told which share of the file has been read."""
