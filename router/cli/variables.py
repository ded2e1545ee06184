"""Environment variables in values, so that secrets stay out of files and of the shell's history."""

import os
import re
from typing import Any

from router.cli.output import Failed

_VARIABLE = re.compile(r"\$\{([^}]*)\}|\$([A-Z_][A-Z0-9_]*)$")


def expand(value: Any) -> Any:
    """Replace `${NAME}`, and `$NAME` at the end of a text, at any depth."""
    if isinstance(value, dict):
        return {key: expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item) for item in value]
    return _VARIABLE.sub(_look_up, value) if isinstance(value, str) else value


def _look_up(match: re.Match[str]) -> str:
    name = match[1] or match[2] or ""
    if value := os.environ.get(name, "").strip():
        return value
    raise Failed(f"the environment variable {name!r} is not set")
