"""Turning files into passages and vectors. The work is done in a child process: see `worker`.

The child imports this package, so nothing here may import the rest of the engine but `errors`, `ids` and `text`.
"""

__all__ = ["jobs", "languages", "terms", "workers"]
