"""The console's page. All that it shows comes from the admin API."""

from typing import TypedDict

from starlette.responses import Response

from engine.messages.notices import CATALOGUE
from router.accounts.members import Access
from router.api.services import Call
from router.http import pages
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class BuiltInNotices(TypedDict):
    notices: dict[str, dict[str, str]]


@endpoints.get("/", Access.PUBLIC)
async def console(call: Call) -> Response:
    """The console."""
    return pages.page("console", "Stellwerk", policy={"frame-src": "'self'"})


@endpoints.get("/api/notices", Access.READ)
async def list_notices(call: Call) -> BuiltInNotices:
    """The built-in wording of each notice, by language. A draft's `notices` replace it."""
    return {"notices": CATALOGUE}
