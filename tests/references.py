"""Writes the reference tables in docs/ from the code: `make docs`.

A table stands between `<!-- reference: WHAT -->` and `<!-- end -->`. WHAT is `commands`, `notices`, `routes`, or
`fields module:Model`, where Model may also be a function that gives one. A second model's fields are left out,
unless the first has changed them.
"""

import json
import pkgutil
import re
from collections import defaultdict

import typer.main
from pydantic_core import to_jsonable_python

from channels.config import Channel
from engine.messages.notices import CATALOGUE
from router import cli
from router.accounts.members import Access
from router.api import all_endpoints
from tests.site import ROOT

_BLOCK = re.compile(r"(<!-- reference: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_LONG_TEXT = 4000
_NO_REAL_LIMIT = 10**9
_TYPES = {"string": "text", "integer": "integer", "number": "number", "boolean": "boolean"}


def pages():
    return sorted((ROOT / "docs").rglob("*.md"))


def refreshed(text):
    def block(match):
        kind, *arguments = match[2].split()
        rows = {"commands": _commands, "notices": _notices, "routes": _routes, "fields": _fields}[kind](*arguments)
        return match[1] + _table(*rows) + match[3]

    return _BLOCK.sub(block, text)


def _table(heading, *rows):
    lines = [
        "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |" for row in (heading, *rows)
    ]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:], ""])


def _notices():
    yield "Notice", "In English"
    yield from ((f"`{name}`", texts["en"]) for name, texts in CATALOGUE.items())


def _commands():
    yield "Command", "Options", "What it does"
    yield from _subcommands(typer.main.get_command(cli.build()), [])


def _subcommands(group, words):
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from _subcommands(command, [*words, name])
            continue
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        usage = [*words, name, *(p.metavar if p.nargs == 1 else f"[{p.metavar}...]" for p in arguments)]
        options = [f"`{o}`" for p in command.params if p not in arguments for o in p.opts + p.secondary_opts]
        yield f"`{' '.join(usage)}`", " ".join(options), command.help


def _routes():
    yield "Path", "Methods, each with the right that it needs"
    for_scripts = [e for e in all_endpoints() if e.access not in (Access.PUBLIC, Access.SIGNED_IN, Access.KEY)]
    methods = defaultdict(list)
    for endpoint in for_scripts:
        methods[re.sub(r":\w+}", "}", endpoint.path)].append(f"{endpoint.method} ({endpoint.access.value})")
    yield from ((f"`{path}`", ", ".join(methods[path])) for path in sorted(methods))


def _fields(path, base=None):
    found = pkgutil.resolve_name(path)
    listed_elsewhere = set(_rows(pkgutil.resolve_name(base), "")) if base else ()
    yield "Field", "Type", "Default", "Meaning"
    for row in _rows(found if isinstance(found, type) else found(), ""):
        if row not in listed_elsewhere:
            yield row


def _rows(model, prefix):
    schema = model.model_json_schema()
    for name, field in model.model_fields.items():
        if issubclass(model, Channel) and name in ("kind", "agent"):
            continue
        if hasattr(field.annotation, "model_fields"):
            yield from _rows(field.annotation, f"{prefix}{name}.")
        else:
            kind = _type(schema["properties"][name], schema.get("$defs", {}))
            if name in getattr(model, "secret_fields", ()):
                kind = f"secret {kind}"
            yield f"`{prefix}{name}`", kind, _default(field), field.description or ""


def _default(field):
    if field.is_required():
        return "required"
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    return "" if value in (None, [], {}, "") else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _type(schema, definitions):
    if "$ref" in schema:
        return _type(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return " or ".join(_type(one, definitions) for one in schema["anyOf"] if one.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if schema.get("type") == "array":
        return f"list of {_type(schema['items'], definitions)}"
    return _TYPES.get(schema.get("type"), "mapping") + _bounds(schema)


def _bounds(schema):
    """Only those that someone might plan for. The OpenAPI document and the errors have the rest."""
    if schema.get("maxLength", 0) >= _LONG_TEXT:
        return f", up to {schema['maxLength']:,} characters"
    if schema.get("maximum", _NO_REAL_LIMIT) < _NO_REAL_LIMIT:
        return (f", {schema['minimum']:,} to " if "minimum" in schema else ", up to ") + f"{schema['maximum']:,}"
    return ""


if __name__ == "__main__":
    for page in pages():
        page.write_text(refreshed(page.read_text()))
