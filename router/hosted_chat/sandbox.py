"""The page in which an app runs. It has our address, but its policy gives it an origin that equals no other."""

import re
from typing import Any
from urllib.parse import urlencode

from pydantic import Field
from starlette.responses import HTMLResponse, Response

from engine.base.config import Config
from router.http import pages

PATH = "/app-sandbox"

_MOST_SOURCES = 30
_SOURCE = re.compile(
    r"(https?|wss?)://(\*\.)?[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){0,9}(:\d{1,5}|:\*)?(/[\w./~-]{0,100})?", re.A | re.I
)
_DECLARED = {
    "connect": "connectDomains",
    "resource": "resourceDomains",
    "frame": "frameDomains",
    "base": "baseUriDomains",
}


class Sources(Config):
    """Each is a list of origins, separated by spaces."""

    connect: str = Field("", max_length=8000)
    resource: str = Field("", max_length=8000)
    frame: str = Field("", max_length=8000)
    base: str = Field("", max_length=8000)


def address(csp: Any) -> str:
    """The address of the sandbox page for an app that declares `csp`."""
    declared = csp if isinstance(csp, dict) else {}
    sources = {ours: _valid(declared.get(theirs)) for ours, theirs in _DECLARED.items()}
    return f"{PATH}?{urlencode({name: value for name, value in sources.items() if value})}"


def page(sources: Sources) -> Response:
    """The app's frame inherits this policy. There is no 'self' in it, since that would be the console."""
    connect, resource, frame, base = (_valid(getattr(sources, name).split()) for name in _DECLARED)
    local = f"data: blob: {resource}"
    rules = {
        "sandbox": "allow-scripts allow-forms",
        "default-src": "'none'",
        "script-src": f"'unsafe-inline' 'unsafe-eval' {local}",
        "style-src": f"'unsafe-inline' {local}",
        "img-src": local,
        "font-src": local,
        "media-src": local,
        "worker-src": "blob:",
        "connect-src": f"data: blob: {connect}",
        "frame-src": frame or "'none'",
        "base-uri": base or "'none'",
        "form-action": "'none'",
        "frame-ancestors": "'self'",
    }
    headers = {
        "Content-Security-Policy": "; ".join(f"{name} {value}".strip() for name, value in rules.items()),
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "X-DNS-Prefetch-Control": "off",
    }
    return HTMLResponse(pages.self_contained("sandbox", "App"), headers=headers)


def _valid(sources: Any) -> str:
    listed = sources[:_MOST_SOURCES] if isinstance(sources, list) else []
    return " ".join(source for source in listed if isinstance(source, str) and _SOURCE.fullmatch(source))
