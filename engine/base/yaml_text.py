"""Reading the YAML that people upload, as JSON values."""

import json
import re
import unicodedata
from typing import Any

DEEPEST = 100

_ODD_SPACE = re.compile(r"[ -]*+(?:[^\s#:]++:)?([\xa0\u2000-\u200b\u202f\u205f\u3000])")
"""One that stands where YAML needs a plain space: in the indentation, or after a dash or a key."""


def decode(content: bytes) -> str:
    """UTF-8, or UTF-16 as Windows tools write it, with every kind of line end as one line feed."""
    return content.decode(json.detect_encoding(content)).replace("\r\n", "\n").replace("\r", "\n")


def refuse_odd_spaces(text: str) -> None:
    """Raises a ValueError for a space such as web pages and word processors write, unless it is inside a text.

    YAML reads it as a letter, and so misreads the line or fails over something else.
    """
    from ruamel.yaml import YAML, ScalarEvent
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    suspects = {number: match for number, line in enumerate(text.split("\n")) if (match := _ODD_SPACE.match(line))}
    guilty = None
    try:
        for event in YAML(typ="safe").parse(text) if suspects else ():
            start, end = event.start_mark, event.end_mark
            if not (isinstance(event, ScalarEvent) and event.value):
                continue
            if event.style:
                for number in range(start.line + 1, end.line + bool(end.column)):
                    suspects.pop(number, None)
            elif start.line in suspects and start.column <= suspects[start.line].start(1):
                guilty = start.line
                break
    except MarkedYAMLError as error:
        last = (error.problem_mark or error.context_mark).line
        guilty = next((number for number in suspects if number <= last), None)
    except YAMLError:
        return  # Loading names this fault.
    if guilty is not None:
        space = suspects[guilty]
        place, name = f"line {guilty + 1}: column {space.start(1) + 1}", unicodedata.name(space[1]).lower()
        raise ValueError(f"{place} has an invisible character ({name}); type a plain space in its place")


def load(text: str) -> Any:
    """Raises a ValueError that names the line. A date stays text, and `no` stays a word."""
    from ruamel.yaml import YAML, CollectionEndEvent, CollectionStartEvent
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    class JsonValues(SafeConstructor):
        pass

    for tag in ("timestamp", "value", "binary"):
        JsonValues.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)
    refuse_odd_spaces(text)
    reader = YAML(typ="safe")
    reader.Constructor = JsonValues
    try:
        depth = 0
        for event in YAML(typ="safe").parse(text):  # Loading recurses in C, where too deep a file ends the process.
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if depth > DEEPEST:
                raise ValueError(f"it is nested more than {DEEPEST} levels deep")
        return reader.load(text)
    except MarkedYAMLError as error:
        raise ValueError(f"line {(error.problem_mark or error.context_mark).line + 1}: {error.problem}") from None
    except (YAMLError, TypeError) as error:
        raise ValueError(str(error).partition("\n")[0]) from None
