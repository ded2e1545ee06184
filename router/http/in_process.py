"""Calls a route of the admin API without HTTP. Its right, its checks and its audit record apply as they do there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlencode

import msgspec
from starlette.requests import Request
from starlette.routing import Match, Route
from starlette.types import Message

from engine.errors import NotFound
from router.accounts.members import Member
from router.http.core import Core
from router.http.endpoints import CallOn, Endpoint
from router.http.responses import encode

Json = dict[str, Any]


@dataclass(frozen=True)
class Api:
    """The admin API, as one member."""

    app: Core
    routes: Sequence[Route]
    member: Member

    async def get(self, path: str, **query: Any) -> Json:
        given = urlencode({name: value for name, value in query.items() if value is not None})
        return await self.json("GET", f"{path}?{given}")

    async def json(self, method: str, target: str, body: Any = None, revision: int | None = None) -> Json:
        headers = {} if revision is None else {"if-match": str(revision)}
        result = await self.request(method, target, b"" if body is None else encode(body), headers)
        return msgspec.json.decode(encode(result), type=Json)

    async def request(self, method: str, target: str, body: bytes, headers: Mapping[str, str]) -> Any:
        """Call a route, and give its handler's result as it is."""
        path, _, query = target.partition("?")
        scope: dict[str, Any] = {
            "type": "http",
            "method": method,
            "path": unquote(path),
            "query_string": query.encode(),
            "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
        }

        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        for route in self.routes:
            match, found = route.matches(scope)
            if match is Match.FULL:
                endpoint = found["endpoint"]
                self.member.require(endpoint.access)
                return await endpoint.answer(CallOn(self.app, Request({**scope, **found}, receive), self.member))
        raise NotFound("not_found", f"There is no {method} route at this path.")


def segment(value: str) -> str:
    """A value as one part of a path. Routes are matched after decoding, so a slash could lead to another route."""
    if "/" in value:
        raise NotFound("not_found", f"There is nothing called {value!r}.")
    return quote(value)


def admin_routes(endpoints: Sequence[Endpoint]) -> list[Route]:
    return [Route(e.path, e, methods=[e.method]) for e in endpoints if e.path.startswith("/api/")]
