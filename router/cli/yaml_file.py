"""Reading YAML 1.2, in which `no` is a word and a key may stand only once."""

import json
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from engine.base import yaml_text
from router.cli.output import Failed


def load(path: Path) -> Any:
    """An error names the line, but never quotes it: it may hold a secret."""
    try:
        content = path.read_bytes()
        _refuse_odd_spaces(content)
        with warnings.catch_warnings(action="ignore"):  # They quote the file, about forms that YAML allows.
            document = YAML(typ="safe", pure=True).load(content)
        json.dumps(document, default=str, allow_nan=False)  # YAML can say more than the server takes.
        return document
    except OSError as error:
        raise Failed(f"it cannot be read: {error.strerror}") from None
    except ReaderError as error:
        raise Failed(f"it is not plain UTF-8 text: {error.reason} at position {error.position}") from None
    except MarkedYAMLError as error:
        raise Failed(f"line {(error.problem_mark or error.context_mark).line + 1}: {_cause(error)}") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise Failed(f"it cannot be used: {error}") from None


def fields(values: Any) -> dict[str, Any]:
    if not isinstance(values, dict):
        raise Failed("must hold its fields, indented below it")
    return dict(values)


def _refuse_odd_spaces(content: bytes) -> None:
    try:
        with suppress(UnicodeError):  # Loading names this fault.
            yaml_text.refuse_odd_spaces(yaml_text.decode(content))
    except ValueError as error:
        raise Failed(str(error)) from None


def _cause(error: MarkedYAMLError) -> str:
    problem = str(error.problem).partition(" with value")[0]
    if "'\\t'" in problem:
        return "there is a tab, but YAML is indented with spaces"
    if problem.startswith("mapping values are not allowed"):
        return 'a colon is out of place: check the indentation, or put quotes around a text that holds ": "'
    return f"{error.context}, {problem}" if error.context else problem
