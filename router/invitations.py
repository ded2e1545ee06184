"""Inviting a contact to link their chat on a platform."""

import asyncio
from collections.abc import Container
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from channels.config import Channel
from engine import resources
from engine.contacts import linking
from engine.contacts.identities import Identity
from engine.errors import Upstream
from router.services.channels import Channels

if TYPE_CHECKING:
    from router.application import Application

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


async def invite(app: "Application", whom: str | Identity, agents: Container[str]) -> Invitation:
    invitation = Invitation(*await app.engine.store.write(linking.new_code, whom), [])
    for stored in await app.engine.store.lookup(resources.find_all, app.engine.vault, Channel):
        if stored.value.agent in agents and (channel := await app.service(Channels).current(stored.name)):
            with suppress(Upstream, TimeoutError):  # A broken channel is no way, and the others still are.
                if text := await asyncio.wait_for(channel.adapter.invitation(invitation.code), PATIENCE_SECONDS):
                    form = "url" if text.startswith("https://") else "message"
                    invitation.ways.append(Way(stored.name, stored.value.kind, **{form: text}))
    return invitation
