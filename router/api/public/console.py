"""The console's page. All that it shows comes from the admin API."""

from starlette.responses import Response

from router.accounts.members import Access
from router.api.services import Call
from router.http import pages
from router.http.endpoints import Endpoints

endpoints = Endpoints()


@endpoints.get("/", Access.PUBLIC)
async def console(call: Call) -> Response:
    """The console."""
    return pages.page("console", "Stellwerk", policy={"frame-src": "'self'"})
