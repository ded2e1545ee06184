"""Reading the YAML that people upload, as JSON values."""

import json
from typing import Any

DEEPEST = 100


def decode(content: bytes) -> str:
    """UTF-8, or UTF-16 as Windows tools write it, with every kind of line end as one line feed."""
    return content.decode(json.detect_encoding(content)).replace("\r\n", "\n").replace("\r", "\n")


def load(text: str) -> Any:
    """Raises a ValueError that names the line. A date stays text, and `no` stays a word."""
    from ruamel.yaml import YAML, CollectionEndEvent, CollectionStartEvent
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    class JsonValues(SafeConstructor):
        pass

    for tag in ("timestamp", "value", "binary"):
        JsonValues.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)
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
