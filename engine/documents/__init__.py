"""Turning files into passages and vectors. The work is done in a child process: see `worker`.

The child imports this package, so nothing here may import from the engine but `errors` and light parts of `base`.
"""

__all__ = ["css_imports", "jobs", "languages", "spelling", "tables", "terms", "workers"]
