"""From a tool's arguments to its request. A value fills its own place, and can reach no other."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlencode

import msgspec
from yarl import URL

from engine.tools.http_apis import PLACEHOLDER, Argument, HttpApi, HttpTool

_LEAVES_SEGMENT = re.compile(r"[/\\\x00-\x1f]|^\.\.?(;|$)|^$")


class Unsendable(Exception):
    """A value cannot stand in its place. The message leaves the value out, since it may be pinned."""


@dataclass(frozen=True)
class Request:
    method: str
    url: URL
    headers: dict[str, str]
    body: bytes | None
    shown: str
    """The method and URL, without credentials."""


def build(api: HttpApi, tool: HttpTool, values: dict[str, Any]) -> Request:
    arguments = tool.all_arguments()

    def given(place: str) -> list[tuple[str, Argument, Any]]:
        return [
            (a.sent_as or name, a, values[name]) for name, a in arguments.items() if a.place == place and name in values
        ]

    path, _, fixed_query = tool.path.partition("?")
    segments = {name: _segment(name, value) for name, _, value in given("path")}
    path = PLACEHOLDER.sub(lambda match: segments[match[1]], path)
    address = str(URL(api.url)).rstrip("/") + quote(path, safe="/%:@!$&'()*+,;=")

    secret_query = api.query or {}
    query = _form([item for item in given("query") if item[0] not in secret_query])
    shown = _with_query(address, quote(fixed_query, safe="/%:@!$&'()*+,;="), query)
    url = URL(_with_query(shown, urlencode(secret_query)), encoded=True)

    headers = {"accept": "application/json, */*;q=0.8"}
    headers |= {name.lower(): _header(name, value) for name, _, value in given("header") if value is not None}
    body = None
    if whole := given("body"):
        body = msgspec.json.encode(whole[0][2])
    elif any(argument.place == "field" for argument in arguments.values()):
        fields = given("field")
        body = _form(fields).encode() if tool.encoding == "form" else msgspec.json.encode({n: v for n, _, v in fields})
    if body is not None:
        headers["content-type"] = "application/json" if tool.encoding == "json" else "application/x-www-form-urlencoded"
    headers |= {name.lower(): value for name, value in (api.headers or {}).items()}
    return Request(tool.method, url, headers, body, f"{tool.method} {shown}")


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # JSON schema takes 7.0 as an integer; servers do not.
        value = int(value)
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _joined(value: Any, separator: str = ",") -> str:
    return separator.join(map(_text, value)) if isinstance(value, list) else _text(value)


def _segment(name: str, value: Any) -> str:
    """Encoding a slash is not enough: many servers decode the path before they route it, and a proxy once more."""
    text = _joined(value)
    if value is None or _LEAVES_SEGMENT.search(unquote(text)):
        raise Unsendable(f"{name} is a part of the path: it cannot be empty, '.' or '..', or hold a slash.")
    return quote(text, safe=",")


def _header(name: str, value: Any) -> str:
    text = _joined(value)
    if not (text.isascii() and text.isprintable()):
        raise Unsendable(f"{name} is a header: it must be printable ASCII on one line.")
    return text


def _form(given: list[tuple[str, Argument, Any]]) -> str:
    pairs = []
    for name, argument, value in given:
        if isinstance(value, list) and not argument.separator:
            pairs += [(name, _text(item)) for item in value]
        elif value is not None:
            pairs.append((name, _joined(value, argument.separator or ",")))
    return urlencode(pairs, quote_via=quote)


def _with_query(address: str, *parts: str) -> str:
    query = "&".join(part for part in parts if part)
    return f"{address}{'&' if '?' in address else '?'}{query}" if query else address
