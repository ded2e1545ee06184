"""What the console shows that belongs to no agent or resource."""

from typing import TypedDict

from engine.messages.notices import CATALOGUE
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class BuiltInNotices(TypedDict):
    notices: dict[str, dict[str, str]]


@endpoints.get("/api/notices", Access.READ)
async def list_notices(call: Call) -> BuiltInNotices:
    """The built-in wording of each notice, by language. A draft's `notices` replace it."""
    return {"notices": CATALOGUE}
