"""From a tool's arguments to its request. A value fills its own place, and can reach no other."""

import json
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

import msgspec
from yarl import URL

from engine.base.config import TOKEN_PATTERN
from engine.tools import credentials
from engine.tools.http import styles
from engine.tools.http.styles import Pair, Unsendable
from engine.tools.http_apis import HttpApi
from engine.tools.http_tools import MEDIA_TYPES, PLACEHOLDER, Argument, HttpTool, name_steps

_LEAVES_SEGMENT = re.compile(r"[/\\\x00-\x1f]|^\.\.?(;|$)|^$")
_SAFE_IN_URL = "/%:@!$&'()*+,;="
_SAFE_IN_COOKIE = "!#$'()*+/:<=>?@[]^`{|}"


@dataclass(frozen=True)
class Request:
    method: str
    url: URL
    headers: dict[str, str]
    body: bytes | None
    shown: str
    """The method and URL, without credentials."""


class _Given(NamedTuple):
    name: str
    """Its name in the request."""
    argument: Argument
    value: Any


def build(api: HttpApi, tool: HttpTool, values: dict[str, Any]) -> Request:
    arguments = tool.all_arguments()
    filled = tool.filled_by(api.credential_places)
    given = [_Given(a.sent_as or n, a, values[n]) for n, a in arguments.items() if n in values and n not in filled]
    _refuse_borrowed_names(api, tool, given)

    def at(*places: str) -> list[_Given]:
        return [each for each in given if each.argument.place in places]

    path, _, fixed_query = tool.path.partition("?")
    segments = {each.name: _segment(*each) for each in at("path")}
    path = PLACEHOLDER.sub(lambda match: segments[match[1]], path)
    address = str(URL(api.url)).rstrip("/") + quote(path, safe=_SAFE_IN_URL)
    shown = _with_query(address, quote(fixed_query, safe=_SAFE_IN_URL), _form(_pairs(at("query"))))
    url = URL(_with_query(shown, urlencode(credentials.values(api.query))), encoded=True)

    headers = {"accept": "application/json, */*;q=0.8"}
    headers |= {each.name.lower(): _header(*each) for each in at("header") if each.value is not None}
    body = None
    if at("body") or any(argument.place == "field" for argument in arguments.values()):
        body, headers["content-type"] = _body(tool, at("field", "body"))
    headers |= {name.lower(): value for name, value in credentials.values(api.headers).items()}
    if cookies := [_cookie(pair) for pair in _pairs(at("cookie"))]:
        headers["cookie"] = "; ".join(filter(None, [headers.get("cookie", "").rstrip("; "), *cookies]))
    return Request(tool.method, url, headers, body, f"{tool.method} {shown}")


def _refuse_borrowed_names(api: HttpApi, tool: HttpTool, given: list[_Given]) -> None:
    """In some styles an object's fields become names of the request. None may pass for a pin or a credential."""
    taken = [argument.sent_as or name for name, argument in tool.all_arguments().items()]
    taken += [name for place, name in api.credential_places if place != "header"]
    taken += [name for name, _ in parse_qsl(tool.path.partition("?")[2], keep_blank_values=True)]
    named = ("path", "query", "cookie", *(("field", "body") if tool.encoding in ("form", "multipart") else ()))
    for name, argument, value in given:
        is_spread = styles.is_spread(argument, value)
        if argument.place not in named or not (is_spread or argument.style == "deepObject"):
            continue
        if is_spread and not all(map(argument.takes_field, value)):
            raise Unsendable(f"{name} has a field that its schema does not name.")
        depth = 0 if is_spread else len(name_steps(name))
        others = [steps for other in taken if other != name and len(steps := name_steps(other)) > depth]
        chosen = dict.fromkeys(pair.name for pair in styles.pairs(name, argument, value))
        for each in chosen:
            steps = name_steps(each)
            if each == "_method" or any(steps[: len(other)] == other[: len(steps)] for other in others):
                raise Unsendable(f"{name} cannot have the field {each[:100]!r}: that name has another meaning here.")
        if is_spread:
            taken += chosen


def _pairs(given: Iterable[_Given]) -> list[Pair]:
    return [pair for each in given for pair in styles.pairs(*each)]


def _segment(name: str, argument: Argument, value: Any) -> str:
    """Encoding a slash is not enough: many servers decode the path before they route it, and a proxy once more."""
    text = styles.unnamed(name, argument, value)
    if value in (None, "", [], {}) or _LEAVES_SEGMENT.search(unquote(text)):
        raise Unsendable(f"{name} is a part of the path: it cannot be empty, '.' or '..', or hold a slash.")
    return quote(text, safe=",;=" if argument.style == "matrix" else ",=" if isinstance(value, dict) else ",")


def _header(name: str, argument: Argument, value: Any) -> str:
    in_ascii = argument.style == "json"
    text = json.dumps(value, separators=(",", ":")) if in_ascii else styles.unnamed(name, argument, value)
    if not (text.isascii() and text.isprintable()):
        raise Unsendable(f"{name} is a header: it must be printable ASCII on one line.")
    return text


def _cookie(pair: Pair) -> str:
    if not re.fullmatch(TOKEN_PATTERN, pair.name):
        raise Unsendable(f"{pair.name[:100]!r} cannot be the name of a cookie.")
    return f"{pair.name}={_escaped(pair, _SAFE_IN_COOKIE)}"


def _body(tool: HttpTool, given: list[_Given]) -> tuple[bytes, str]:
    """The body and its content type."""
    media_type = tool.media_type or MEDIA_TYPES[tool.encoding]
    whole = [each.value for each in given if each.argument.place == "body"]
    if tool.encoding == "json":
        return msgspec.json.encode(whole[0] if whole else {each.name: each.value for each in given}), media_type
    if tool.encoding == "text":
        text = "" if whole[0] is None else styles.as_text(whole[0])
        is_plain = text.isascii() or "charset" in media_type.lower()
        return text.encode(), media_type if is_plain else f"{media_type}; charset=utf-8"
    if whole and not isinstance(whole[0], dict | None):
        raise Unsendable(f"{given[0].name} is a form, so it must be an object.")
    if tool.encoding == "form":
        return _form(_pairs(given)).encode(), media_type
    boundary = secrets.token_hex(16)
    parts = "".join(f"--{boundary}\r\n{_part(pair)}\r\n" for pair in _pairs(given))
    return f"{parts}--{boundary}--\r\n".encode(), f"{media_type}; boundary={boundary}"


def _part(pair: Pair) -> str:
    name = re.sub(r'["\\\x00-\x1f]', lambda match: quote(match[0]), pair.name)
    kind = "Content-Type: application/json\r\n" if pair.kind == "json" else ""
    return f'Content-Disposition: form-data; name="{name}"\r\n{kind}\r\n{pair.text}'


def _form(pairs: list[Pair]) -> str:
    return "&".join(f"{quote(pair.name, safe='')}={_escaped(pair)}" for pair in pairs)


def _escaped(pair: Pair, safe: str = "") -> str:
    return quote(pair.text, safe=f"{safe}," if pair.kind == "joined" else safe)


def _with_query(address: str, *parts: str) -> str:
    query = "&".join(part for part in parts if part)
    return f"{address}{'&' if '?' in address else '?'}{query}" if query else address
