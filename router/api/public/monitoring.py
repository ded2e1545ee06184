"""Health probes and metrics, for the programs that watch the server."""

from typing import TypedDict

from starlette.responses import Response

from engine.base.ids import same_secret
from engine.errors import Unavailable
from router.accounts.members import Access
from router.api.services import Call
from router.http.access import authorise, bearer_token
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class Health(TypedDict):
    status: str


@endpoints.get("/livez", Access.PUBLIC)
async def liveness(call: Call) -> Health:
    """Answers 200 while the process runs, even without its database."""
    return {"status": "ok"}


@endpoints.get("/healthz", Access.PUBLIC)
async def health(call: Call) -> Health:
    """Answers 200 when the server is ready: its database takes writes, and is not shutting down."""
    if call.engine.runner.leaving:
        raise Unavailable("shutting_down", "The server is shutting down.")
    await call.app.storage.require_writable()
    return {"status": "ok"}


@endpoints.get("/metrics", Access.PUBLIC)
async def get_metrics(call: Call) -> Response:
    """This process's figures, for Prometheus. It takes `STELLWERK_METRICS_TOKEN`, or a token with the right `read`."""
    from router.monitoring.prometheus import scrape

    token = call.app.settings.metrics_token
    if not (token and same_secret(bearer_token(call.request), token)):
        await authorise(call.app, call.request, Access.READ)
    return Response(await scrape(call.engine, call.app.metrics), media_type="text/plain; version=0.0.4")
