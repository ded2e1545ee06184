"""The scripts and styles of the pages."""

from starlette.responses import Response

from router.accounts.members import Access
from router.api.services import Call
from router.http import pages
from router.http.endpoints import Endpoints

endpoints = Endpoints()


@endpoints.get("/assets/{filename}", Access.PUBLIC)
async def get_asset(call: Call, filename: str) -> Response:
    """A script or style sheet of a page. `licences.txt` credits the libraries in them."""
    return pages.asset(call.request, filename)
