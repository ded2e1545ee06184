"""The Starlette application."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from starlette.applications import Starlette
from starlette.convertors import IntegerConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from engine.errors import Problem, Unavailable
from engine.store import reserve
from router.http.core import Core
from router.http.endpoints import LARGEST_BODY, Endpoint
from router.http.responses import error_response, json_response

log = logging.getLogger(__name__)


class _ShortInteger(IntegerConvertor):
    regex = "[0-9]{1,20}"  # `int` raises on thousands of digits.


register_url_convertor("int", _ShortInteger())


def build(app: Core, endpoints: Iterable[Endpoint]) -> Starlette:
    # Routes are tried one by one, so those that carry messages come before the admin API's.
    endpoints = sorted(endpoints, key=lambda endpoint: not endpoint.path.startswith(("/v1/", "/hooks/")))
    http = Starlette(
        routes=[Route(endpoint.path, _served(endpoint), methods=[endpoint.method]) for endpoint in endpoints],
        exception_handlers={
            Problem: _refuse,
            HTTPException: _no_route,
            ClientDisconnect: _gone,
            Exception: _fault,
        },
    )
    http.router.redirect_slashes = False
    http.state.application = app
    return http


@dataclass
class _OnReserve:
    endpoint: Endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with reserve.allowed():
            await self.endpoint(scope, receive, send)


def _served(endpoint: Endpoint) -> ASGIApp:
    """On a full disk the team can still sign in, look and delete. Routes with large bodies bring messages or files."""
    is_upkeep = endpoint.path.startswith("/api/") and endpoint.largest_body <= LARGEST_BODY
    return _OnReserve(endpoint) if is_upkeep else endpoint


async def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, Problem)
    if isinstance(error, Unavailable) and error.__cause__:
        log.error("%s (%s)", error.message, error.__cause__)
    return error_response(error)


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    code = "method_not_allowed" if error.status_code == 405 else "not_found"
    body = {"error": {"code": code, "message": f"There is no {request.method} route at this path."}}
    # Each method has a route of its own, and Starlette would name only the first.
    at_path = [route for route in request.app.routes if route.matches(request.scope)[0] is Match.PARTIAL]
    allowed = ", ".join(sorted({method for route in at_path for method in route.methods}))
    return json_response(body, error.status_code, {"Allow": allowed} if allowed else error.headers)


async def _gone(request: Request, error: Exception) -> Response:
    return Response(status_code=400)


async def _fault(request: Request, error: Exception) -> Response:
    return error_response(Problem("internal_error", "Something went wrong on the server. Its log has the cause."))
