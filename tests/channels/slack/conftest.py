import pytest

from tests.channels.platforms.slack import EventsApi
from tests.site import ok


def disk_full(*_):
    raise OSError("The disk is full.")


class Workspace(EventsApi):
    async def tell(self, channel, text, thread=None, user="U1", **fields):
        """Write, and wait for the acknowledgement. Gives the message's ts."""
        event = self.server.write(channel, user, text, thread) | fields
        await self.deliver(self.body(event))
        return event["ts"]

    def shown(self, channel, thread=None):
        return [message.shown for message in self.server.posts(channel, thread)]

    async def shows(self, channel, thread, *texts):
        await self.server.until(lambda: self.shown(channel, thread) == list(texts))

    async def problem(self):
        return ok(await self.site.admin.get("/api/channels/line"))["problem"]


@pytest.fixture
async def unconnected():
    workspace = Workspace()
    async with workspace.server:
        yield workspace


@pytest.fixture
def slack(unconnected):
    return unconnected.server


@pytest.fixture
async def line(unconnected, site):
    await site.profile(inputs=["file"])
    await site.publish(greeting=False)
    await unconnected.connect(site)
    return unconnected
