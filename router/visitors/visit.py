"""One request of a visitor. It names no session: the visitor's token decides which one it reaches."""

import logging
import time
from dataclasses import dataclass
from typing import TypeVar

from channels.config import Channel
from channels.web.config import Visitor, WebChannel
from channels.web.share import Share, no_such_chat
from engine.agents import Snapshot, stored_agents
from engine.base.units import DAY, MEGABYTE
from engine.errors import NotFound, Problem
from engine.sessions import Session, transcript
from engine.store import resources
from engine.usage import Quota, UsedUp, quotas
from engine.visitors import Place
from router.http.access import bearer_token
from router.http.endpoints import Call
from router.routing.channels import Channels
from router.visitors import proxies

log = logging.getLogger(__name__)

C = TypeVar("C", bound=WebChannel)


@dataclass(frozen=True)
class Visit:
    call: Call
    name: str
    channel: WebChannel
    visitor: Visitor

    @classmethod
    async def admit(cls, call: Call, name: str) -> "Visit":
        channel = await find_channel(call, name, WebChannel)
        return cls(call, name, channel, channel.admit(name, bearer_token(call.request), call.request.headers))

    async def confirm(self) -> None:
        """Raises what `admit` would now. It checks no signature again while the channel and the expiry hold."""
        channel, expires_at = await find_channel(self.call, self.name, WebChannel), self.visitor.expires_at
        if (channel is not self.channel and channel != self.channel) or (expires_at and expires_at <= time.time()):
            await self.admit(self.call, self.name)

    @property
    def uploader(self) -> str:
        return f"channel:{self.name}:{self.visitor.key}"

    @property
    def place(self) -> Place:
        return place_of(self.visitor, self.name, self.channel)

    async def session(self) -> Session:
        place = self.channel.agent, self.name, self.visitor.key
        if session := await self.call.engine.store.read(transcript.find_session, *place):
            return session
        raise no_session()

    async def live_snapshot(self) -> Snapshot | None:
        try:
            return await self.call.engine.store.lookup(stored_agents.live_snapshot, self.channel.agent)
        except NotFound:
            raise no_such_chat() from None

    def message_quotas(self) -> list[Quota]:
        channel, place = self.channel, f"{self.name}:{self.call.network}"
        found = [
            Quota(f"day:{place}", channel.address_messages_per_day, DAY, "budget_spent"),
            Quota(f"minute:{place}", channel.address_messages_per_minute, 60, "rate_limited"),
        ]
        if isinstance(channel, Share):
            found.insert(0, channel.link_quota(self.name))
        return found

    async def look_for_proxy(self, channels: Channels, refusal: Problem | None = None) -> None:
        """Tell the team if the visitors seem to be counted as one."""
        call = self.call
        at_limit = isinstance(refusal, UsedUp) and refusal.quota.name.startswith("day:")
        if problem := proxies.by_request(call.request, at_limit=at_limit):
            channel = await channels.require(self.name)
            channel.report(channel.problem or problem)
        elif at_limit and await call.engine.store.write(quotas.is_first_use, f"logged:{self.name}", DAY):
            log.warning(
                "An address has used up address_messages_per_day of the channel %s. If a CDN is in front of the "
                "server, list its networks in the setting trusted_proxies, or many visitors count as one.",
                self.name,
            )

    def upload_quotas(self) -> list[Quota]:
        channel, megabytes = self.channel, self.channel.address_upload_megabytes_per_day
        return [
            *channel.upload_quotas(self.name, self.call.engine.vault, self.visitor.key),
            Quota(f"uploads:{self.name}:{self.call.network}", megabytes * MEGABYTE, DAY, "too_many_uploads"),
        ]


def place_of(visitor: Visitor, name: str, channel: WebChannel) -> Place:
    return Place(channel.agent, name, visitor.key, visitor.verified_user)


async def find_channel(call: Call, name: str, kind: type[C]) -> C:
    stored = await call.engine.store.lookup(resources.find, call.engine.vault, Channel, name)
    if stored and isinstance(stored.value, kind):
        return stored.value
    raise no_such_chat()


def no_session() -> NotFound:
    return NotFound("no_session", "This conversation has not begun, or is over.")
