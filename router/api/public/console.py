"""The console's page. All that it shows comes from the admin API."""

from contextlib import suppress

from starlette.responses import Response

from engine.agents import stored_agents
from engine.errors import Problem
from router.accounts.members import Access
from router.api.services import Call
from router.http import pages
from router.http.access import authorise
from router.http.endpoints import Endpoints

endpoints = Endpoints()


@endpoints.get("/", Access.PUBLIC)
async def console(call: Call) -> Response:
    """The console."""
    hosts: list[str] = []
    with suppress(Problem):  # The console must open before a sign-in, and in an outage to say what is wrong.
        hosts += await call.engine.store.lookup(stored_agents.published_picture_hosts)
        await authorise(call.app, call.request, Access.READ)
        hosts += await call.engine.store.lookup(stored_agents.draft_picture_hosts)
    return pages.page("console", "Stellwerk", picture_hosts=hosts, policy={"frame-src": "'self'"})
