"""The scripts and styles of the pages."""

from starlette.responses import Response

from router import pages
from router.access import Access
from router.endpoints import Call, Endpoints

endpoints = Endpoints()


@endpoints.get("/assets/{filename}", Access.PUBLIC)
async def get_asset(call: Call, filename: str) -> Response:
    """A script or style sheet of a page. `licences.txt` credits the libraries in them."""
    return pages.asset(call.request, filename)
