"""Inviting a contact to link their chat on a platform."""

import asyncio
from collections.abc import Container
from contextlib import suppress

from msgspec import Struct

from engine.contacts import ContactBook, Identity
from engine.errors import Upstream
from router.routing.channels import Channels

PATIENCE_SECONDS = 5


class Way(Struct, omit_defaults=True):
    channel: str
    kind: str
    url: str | None = None
    """For the person to open."""
    message: str | None = None
    """Where the platform has no such links: for the person to send to the bot in private."""


class Invitation(Struct):
    code: str
    expires_at: float
    ways: list[Way]
    """One for each of the agent's channels that can be linked. Using one spends them all."""


async def invite(contacts: ContactBook, channels: Channels, whom: str | Identity, agents: Container[str]) -> Invitation:
    invitation = Invitation(*await contacts.new_link_code(whom), [])
    for stored in await channels.stored():
        if stored.value.agent in agents and (channel := await channels.current(stored.name)):
            with suppress(Upstream, TimeoutError):  # A broken channel is left out, and the others are offered.
                if text := await asyncio.wait_for(channel.adapter.invitation(invitation.code), PATIENCE_SECONDS):
                    form = "url" if text.startswith("https://") else "message"
                    invitation.ways.append(Way(stored.name, stored.value.kind, **{form: text}))
    return invitation
