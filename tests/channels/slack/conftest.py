import pytest

from channels.slack import events
from tests.channels.platforms.slack import EventsApi
from tests.standins.base import WAIT_SECONDS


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


@pytest.fixture
def driver():
    return Workspace


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """Names and file details arrive in time, however slow the machine is."""
    monkeypatch.setattr(events, "PATIENCE_SECONDS", WAIT_SECONDS)


@pytest.fixture
def impatient(patient, monkeypatch):
    monkeypatch.setattr(events, "PATIENCE_SECONDS", 0.2)
