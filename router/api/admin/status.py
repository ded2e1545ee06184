"""What keeps the installation from serving as usual."""

from msgspec import Struct

from engine.base.config import Config
from engine.sessions import ChannelPause, restore_pause
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.monitoring.storage import Condition

endpoints = Endpoints()


class Status(Struct):
    storage: Condition
    paused: ChannelPause | None
    """Set from a restore until the channels are resumed. Only owners get its `report`."""


class Resumption(Config):
    drop_undelivered: bool = False
    """Cancel the messages that the backup held undelivered, instead of sending them."""


class ResumedChannels(Struct):
    resumed: bool
    """False if the channels were not paused."""


@endpoints.get("/api/status", Access.MEMBER)
async def get_status(call: Call) -> Status:
    """Whether the database takes writes and has room, and whether the channels are paused.

    With the owner token it answers without the database too.
    """
    storage, paused = await call.app.storage.condition(), None
    if call.engine.pause.holds and storage.state not in ("unreachable", "locked"):
        paused = await call.engine.store.read(restore_pause.find)
    if paused and Access.OWN not in call.member.rights:
        paused.report = []
    return Status(storage, paused)


@endpoints.post("/api/resume", Access.OWN)
async def resume_channels(call: Call, body: Resumption) -> ResumedChannels:
    """End the pause that follows a restore: take over the bots, deliver, alert, and finish the backup's turns."""
    return ResumedChannels(await call.engine.pause.end(body.drop_undelivered))
