"""Drivers, through which one suite and one benchmark run on every platform.

Each module here lists its subclasses of `Platform` in `PLATFORMS`. A chat is a small number, and stands for one
contact's private conversation; the driver turns it into the platform's own ids.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from unittest.mock import Mock, patch

from engine.base import plugins
from engine.errors import Unavailable
from tests.site import ok, until

GROUP = -1
"""The chat in which several people write, on a platform that `has_groups`."""


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    content: bytes


@dataclass(frozen=True)
class Hook:
    """A request to the channel's webhook."""

    body: bytes
    headers: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)


class Platform(ABC):
    """The outside of one channel: its contacts, and the stand-in for the platform's API."""

    kind: str
    finds_markers = False
    """Whether the adapter can look up if a send with an unknown outcome has arrived."""
    checks_credentials = True
    """Whether the platform has a call with which `check` can try the credentials."""
    shows_parts = False
    """Whether it has buttons, cards and files of its own. If so, it needs the methods for them below."""
    has_groups = False

    def __init__(self, server):
        """A subclass takes no arguments, and passes its `StandIn`, which calls `changed()` after each send."""
        self.server = server

    @classmethod
    def label(cls):
        """The kind, and the driver's name where a platform has several."""
        return cls.kind if cls.__name__.lower() == cls.kind else f"{cls.kind}-{cls.__name__}"

    @abstractmethod
    def settings(self):
        """The channel's fields but `kind` and `agent`, for webhooks without a public URL, with valid credentials."""

    @abstractmethod
    def secrets(self):
        """Each token and secret so far, none of which may be in a log, a response or a prompt."""

    @abstractmethod
    def event(self, chat, text, file=None):
        """The webhook's body, as bytes, for a new message. The stand-in learns of the chat and serves the file."""

    @abstractmethod
    def signed(self, body):
        """The `Hook` in which the platform would deliver these bytes, whatever they are."""

    @abstractmethod
    def forgeries(self, body):
        """`Hook`s for this body that must get 401: a wrong secret, none at all, a stale timestamp."""

    @abstractmethod
    def unwanted(self):
        """Bodies of genuine events that must start nothing, such as the bot's own message."""

    @abstractmethod
    def texts(self, chat):
        """The messages that the bot has left in a chat, oldest first, as the contact reads them."""

    @abstractmethod
    def throttle(self, chat, seconds):
        """Answer the next send to this chat with the platform's rate limit, and with its wait if it names one."""

    @abstractmethod
    def drop(self, chat, *, arrives):
        """Close the connection of the next send to this chat without an answer, after or without taking it."""

    @abstractmethod
    def block(self, chat):
        """Refuse every send to this chat for good."""

    @abstractmethod
    def revoke(self):
        """Refuse the credentials from now on. `settings()` then gives new ones, with the same webhook secret."""

    @abstractmethod
    def outage(self, down):
        """While down, answer every send with 503 and take none."""

    @abstractmethod
    def late_event(self, chat, text, seconds):
        """As `event`, for a message that was written so long ago."""

    def buttons(self, chat):
        """By label, what `press` needs of each choice that the chat shows."""
        return {}

    async def press(self, chat, button, person=None):
        """Press as the contact, or as this person of a group, and wait for the acknowledgement."""
        raise NotImplementedError

    def cards(self, chat):
        """Each with its title, text, image and link."""
        return []

    def files(self, chat):
        """The name and content of each file that the bot has sent."""
        return []

    def refuse_program(self, chat):  # noqa: B027
        """Refuse the next file, which is a program, if the platform does not do so by itself."""

    async def say_in_group(self, person, text):
        """Write in `GROUP`, so that the bot reads it."""
        raise NotImplementedError

    async def ready(self):  # noqa: B027
        """Wait for what the adapter must do at its start before it can take a message."""

    async def connect(self, site, name="line", **settings):
        """Save the channel for the agent "shop"."""
        self.site, self.name, self.http = site, name, site.client()
        channel = {"kind": self.kind, "agent": "shop", "previews": False, **self.settings(), **settings}
        saved = ok(await site.admin.put(f"/api/channels/{name}", json=channel))
        await self.ready()
        return saved

    async def post(self, hook):
        headers = {"Content-Type": "application/json", **hook.headers}
        return await self.http.post(f"/hooks/{self.name}", content=hook.body, headers=headers, params=hook.query)

    async def deliver(self, body):
        response = await self.post(self.signed(body))
        assert response.status_code == 200, response.text

    async def deliver_after_an_outage(self, body):
        """The first delivery finds the database away."""
        away = Mock(side_effect=Unavailable("store_unavailable", "It is away."))
        with patch.multiple(self.site.app.engine, transact=away, receive_transaction=away):
            assert (await self.post(self.signed(body))).status_code >= 500
        await self.deliver(body)

    async def say(self, chat, text, file=None):
        """Write as the contact, and wait for the acknowledgement. Gives the body, to deliver it again."""
        await self.deliver(body := self.event(chat, text, file))
        return body

    async def read(self, chat, count=1):
        """The chat's texts, once there are so many."""
        await self.server.until(lambda: len(self.texts(chat)) >= count)
        return self.texts(chat)

    async def stored(self, role):
        """The stored messages with this role, of all sessions, oldest session first."""
        pages = [await self.site.messages(session["id"]) for session in reversed(await self.site.sessions())]
        return [message for page in pages for message in page if message["role"] == role]

    async def has_stored(self, text):
        """Wait for a contact's message that comes by no webhook."""

        async def probe():
            return any(message["text"] == text for message in await self.stored("user"))

        await until(probe)

    async def delivery(self, *statuses, index=-1):
        """The delivery on a message's receipt, once it has one of these statuses."""

        async def probe():
            delivery = (await self.stored("user"))[index]["receipt"].get("delivery")
            return delivery if delivery and delivery["status"] in statuses else None

        return await until(probe)


def drivers():
    return [driver for module in plugins.modules(__name__) for driver in module.PLATFORMS]
