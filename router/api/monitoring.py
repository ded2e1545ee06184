"""For the programs that watch the server."""

from starlette.responses import Response

from router.access import Access
from router.endpoints import Call, Endpoints

endpoints = Endpoints()


@endpoints.get("/metrics", Access.READ)
async def get_metrics(call: Call) -> Response:
    """This process's figures, for Prometheus."""
    from router.metrics import scrape

    return Response(await scrape(call.app), media_type="text/plain; version=0.0.4")
