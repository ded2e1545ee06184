"""The browser code that `router/web` builds, and the pages that load it under a strict Content-Security-Policy."""

import gzip
import mimetypes
import re
from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from engine.errors import NotFound, Unavailable
from router.http.responses import encode

BUILT = Path(__file__).parents[1] / "web" / "dist"

FOR_EVER = "public, max-age=31536000, immutable"

POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "connect-src": "'self'",
    "img-src": "'self' data: blob:",
    "media-src": "'self' blob:",
    "base-uri": "'none'",
    "form-action": "'self'",
    "frame-ancestors": "'none'",
}

LONGEST_PICTURE_HOSTS = 3000
"""In characters. By default, nginx refuses an answer whose headers have more than 4 kB."""

_ICON = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 32 32'%3E"
    "%3Crect width='32' height='32' rx='8' fill='%232f54eb'/%3E"
    "%3Cpath d='M7 21h18M9 21c7 0 7-10 14-10h2' fill='none' stroke='%23fff' stroke-width='3' "
    "stroke-linecap='round'/%3E%3C/svg%3E"
)


class Bundle(msgspec.Struct):
    script: str
    style: str | None = None


def bundle(entry: str) -> Bundle:
    """The files made from `router/web/src/<entry>/`."""
    try:
        return msgspec.json.decode((BUILT / "manifest.json").read_bytes(), type=dict[str, Bundle])[entry]
    except (FileNotFoundError, KeyError):
        advice = "The browser code is not built. Run `npm ci && npm run build` in router/web."
        raise Unavailable("not_built", advice) from None


def page(
    entry: str,
    title: str,
    data: Any = None,
    *,
    status: int = 200,
    frame_ancestors: Sequence[str] = (),
    picture_hosts: Sequence[str] = (),
    policy: Mapping[str, str] | None = None,
) -> Response:
    """A page that runs a bundle. The bundle finds `data` as JSON in the `data-page` attribute of `#app`."""
    files = bundle(entry)
    style = f'<link rel="stylesheet" href="/assets/{files.style}">' if files.style else ""
    html = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">'
        f'<title>{escape(title)}</title><link rel="icon" href="{_ICON}">{style}'
        f'<script type="module" src="/assets/{files.script}"></script></head>'
        f'<body><div id="app" data-page="{escape(encode(data).decode())}"></div>'
        "<noscript>This page needs JavaScript.</noscript></body></html>"
    )
    rules = {**POLICY, "frame-ancestors": " ".join(frame_ancestors) or "'none'", **(policy or {})}
    rules["img-src"] += _sources(picture_hosts)
    headers = {
        "Content-Security-Policy": "; ".join(f"{name} {value}" for name, value in rules.items()),
        "Cache-Control": "no-store",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "X-Robots-Tag": "noindex",
    }
    return HTMLResponse(html, status, headers)


def _sources(hosts: Sequence[str]) -> str:
    """As many of the hosts as fit, on any port. Without a scheme, a page on HTTPS loads only by HTTPS."""
    sources = ""
    for host in dict.fromkeys(hosts):
        if len(sources) + len(host) <= LONGEST_PICTURE_HOSTS:
            sources += f" {host}:*"
    return sources


def self_contained(entry: str, title: str) -> str:
    """A page with its bundle inside it, for a sandbox that may load nothing from us."""
    files = bundle(entry)
    style, script = (gzip.decompress(_compressed(n)).decode() if n else "" for n in (files.style, files.script))
    script = re.sub(r"<(?=!--|/?script)", r"\\x3C", script, flags=re.IGNORECASE)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<style>{style}</style></head><body><div id="app"></div><script type="module">{script}</script></body></html>'
    )


def asset(request: Request, filename: str, cache_control: str = FOR_EVER) -> Response:
    """A built file. Its name holds a hash of its content, and so serves as its ETag."""
    if not (filename.isascii() and (BUILT / f"{filename}.gz").is_file()):
        raise NotFound("not_found", "There is no such file. If the server was upgraded, reload the page.")
    headers = {
        "Cache-Control": cache_control,
        "ETag": f'W/"{filename}"',
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
        "Cross-Origin-Resource-Policy": "cross-origin",
    }
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    content, media_type = _compressed(filename), mimetypes.guess_type(filename)[0]
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(content, 200, {**headers, "Content-Encoding": "gzip"}, media_type)
    return Response(gzip.decompress(content), 200, headers, media_type)


@cache
def _compressed(filename: str) -> bytes:
    return (BUILT / f"{filename}.gz").read_bytes()
