"""A channel's fields on the command line. All is read from the kind's model, so a new adapter needs nothing here."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import typer
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from channels.config import Channel, kinds
from router.cli.output import Failed, one_line
from router.cli.variables import expand


def model_of(kind: str) -> type[Channel]:
    if kind not in kinds():
        raise Failed(f"There is no kind of channel called {kind!r}. The kinds are {', '.join(kinds())}.")
    return kinds()[kind]


def parse(model: type[Channel], pairs: list[str]) -> dict[str, Any]:
    fields, values = _own_fields(model), {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        name = name.replace("-", "_")
        if not equals or name not in fields:  # The error does not quote it, since it may be a secret.
            raise Failed(f"Give each field as FIELD=VALUE. The fields are {', '.join(fields)}.")
        values[name] = _typed(fields[name], expand(text))
    return values


def ask_for_missing(model: type[Channel], given: dict[str, Any]) -> dict[str, Any]:
    """Without a terminal nothing is asked, and the server names what it lacks."""
    values = {}
    for name, field in _own_fields(model).items():
        secret = name in model.secret_fields
        if name not in given and (secret or field.is_required()) and sys.stdin.isatty():
            label = f"{name} (not shown; Enter skips it)" if secret else name
            print(f"\n{one_line(field.description or '')}".rstrip())
            if text := typer.prompt(label, "" if secret else None, hide_input=secret, show_default=False).strip():
                values[name] = _typed(field, text)
    return values


def describe(model: type[Channel]) -> Iterator[tuple[str, str, str]]:
    for name, field in _own_fields(model).items():
        if name in model.secret_fields or field.is_required():
            default = "(secret)" if name in model.secret_fields else "(required)"
        else:
            default = json.dumps(field.get_default(call_default_factory=True), default=str)
        yield name, default, field.description or ""


def report(channel: dict[str, Any]) -> str:
    """What the operator needs to know of a channel just saved: its budget, and its link or the like."""
    usual = {*model_of(channel["kind"]).model_fields, "name", "secrets", "updated_at", "problem", "tokens_today"}
    lines = [
        f"It may use {channel['daily_tokens']:,} tokens a day (daily_tokens).",
        f"Each contact may send {channel['messages_per_minute']:,} messages a minute (messages_per_minute).",
        *(f"{name}: {value}" for name, value in channel.items() if value and name not in usual),
    ]
    return "\n".join(f"  {one_line(line)}" for line in lines)


def _own_fields(model: type[Channel]) -> dict[str, FieldInfo]:
    return {name: field for name, field in model.model_fields.items() if name not in ("kind", "agent")}


def _typed(field: FieldInfo, text: str) -> Any:
    """The text as the field's type: as JSON, as it is, or split at commas. The server explains what fits none."""
    adapter: TypeAdapter[Any] = TypeAdapter(field.rebuild_annotation())
    first = json.loads if text == "null" or text.startswith(("[", "{")) else str
    for reading in (first, str, _items):
        with suppress(ValueError):
            return adapter.dump_python(adapter.validate_python(reading(text)), mode="json")
    if first is str and adapter.json_schema().get("type") == "array":
        return _items(text)
    with suppress(ValueError):
        return first(text)
    return text


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]
