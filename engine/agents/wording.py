"""Settings and their values as a person reads them."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

_CAPITALS = {"url": "URL", "http": "HTTP", "mcp": "MCP", "api": "API"}


class Settings(dict[str, Any]):
    """A mapping whose keys are the names of settings. Those of a plain dict are names that the team chose."""

    @classmethod
    def of(cls, model: BaseModel, **dump_options: Any) -> "Settings":
        """The model's JSON values, with each model in it as `Settings` too."""
        settings: Settings = _marked(model, model.model_dump(mode="json", **dump_options))
        return settings


def label(above: str, holder: dict[str, Any], key: str) -> str:
    """What an entry of `holder` is called, after the label of what holds it."""
    if isinstance(holder, Settings):
        words = " ".join(_CAPITALS.get(word, word) for word in key.split("_"))
        key = words[:1].upper() + words[1:]
    return joined(above, key)


def joined(*labels: str) -> str:
    return " › ".join(filter(None, labels))


def in_words(value: Any) -> str:
    """Empty for None. A mapping has a line for each value in it."""
    match value:
        case None:
            return ""
        case bool():
            return "on" if value else "off"
        case float():
            return str(value).removesuffix(".0")
        case list():
            return ", ".join(in_words(each) for each in value) or "(none)"
        case dict():
            return "\n".join(_lines("", value)) or ("on" if isinstance(value, Settings) else "(none)")
    return str(value) or "(empty)"


def _lines(above: str, values: dict[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        if value and isinstance(value, dict):
            yield from _lines(label(above, values, key), value)
        elif value not in (None, "", [], {}):
            yield f"{label(above, values, key)}: {in_words(value)}"


def _marked(value: Any, dumped: Any) -> Any:
    if isinstance(value, BaseModel):
        return Settings({name: _marked(getattr(value, name), each) for name, each in dumped.items()})
    if isinstance(value, dict):
        return {key: _marked(value[key], each) for key, each in dumped.items()}
    return dumped
