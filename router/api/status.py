"""What keeps the installation from serving as usual."""

from msgspec import Struct

from router.access import Access
from router.endpoints import Call, Endpoints
from router.services.storage import Condition, Storage

endpoints = Endpoints()


class Status(Struct):
    storage: Condition


@endpoints.get("/api/status", Access.MEMBER)
async def get_status(call: Call) -> Status:
    """Whether the database takes writes and has room. With the owner token it answers without the database too."""
    return Status(await call.app.service(Storage).condition())
