"""Setting up an agent's channels."""

import asyncio
import operator
import time
from functools import reduce
from typing import Annotated, Any, TypedDict

from msgspec import Struct
from pydantic import RootModel, ValidationError

from channels.config import Channel, kinds
from channels.web.config import WebChannel
from engine.base.dumps import dump_of
from engine.base.redaction import redact
from engine.errors import Problem
from engine.sessions import outbox
from engine.store import resources
from engine.store.resources import Saved, Stored
from engine.usage import budgets
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints
from router.http.parsers import invalid, parse_body
from router.visitors import proxies

endpoints = Endpoints()

CHECK_SECONDS = 30

_JsonObject = RootModel[dict[str, Any]]


class ChannelCheck(Struct):
    ok: bool
    detail: str
    """What works, or what to do."""


class ChannelHealth(TypedDict):
    """A channel's view also has the settings of its kind, and what is needed to put it to use, such as its link."""

    problem: str | None
    tokens_today: int


ChannelView = Annotated[dict[str, Any], dump_of(Channel, Saved, ChannelHealth)]


class ChannelList(TypedDict):
    channels: list[ChannelView]


@endpoints.get("/api/channels", Access.READ)
async def list_channels(call: Call) -> ChannelList:
    """All channels, each with its `problem` if it has one."""
    stored = await call.engine.store.read(resources.find_all, call.engine.vault, Channel)
    return {"channels": [await _view(call, channel) for channel in stored]}


@endpoints.get("/api/channels/{name}", Access.READ)
async def get_channel(call: Call, name: str) -> ChannelView:
    """One channel, without its secrets."""
    return await _view(call, await call.engine.store.read(resources.get, call.engine.vault, Channel, name))


@endpoints.put("/api/channels/{name}", Access.EDIT, takes=reduce(operator.or_, kinds().values(), Channel))
async def put_channel(call: Call, name: str, body: bytes) -> ChannelView:
    """Create or replace a channel. It starts, or starts anew, at once."""
    try:
        channel = Channel.parse(parse_body(_JsonObject, body).root)
    except ValidationError as error:
        raise invalid(error) from None
    if channel.endpoint:
        call.engine.guard.check(channel.endpoint)
    await asyncio.to_thread(channel.load_adapter)
    stored = await revisions.save(call, name, channel)
    await call.engine.store.write(outbox.retry_channel, name)
    await call.app.outbox.sweep()
    return await _view(call, stored) | stored.value.shown_once(f"{call.base_url}/hooks/{name}")


@endpoints.post("/api/channels/{name}/check", Access.EDIT)
async def check_channel(call: Call, name: str) -> ChannelCheck:
    """Try the channel's credentials and its set-up on the platform."""
    channel = await call.app.channels.require(name)
    call.engine.pause.refuse()
    if isinstance(channel.config, WebChannel) and (shared := channel.problem or proxies.by_settings(call.app.settings)):
        return ChannelCheck(False, shared)
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            return ChannelCheck(True, redact(await channel.adapter.check()))
    except Problem as problem:
        return ChannelCheck(False, redact(problem.message))
    except TimeoutError:
        return ChannelCheck(False, f"The platform did not answer within {CHECK_SECONDS} seconds.")


@endpoints.delete("/api/channels/{name}", Access.EDIT)
async def delete_channel(call: Call, name: str) -> None:
    """Stop and delete the channel. Its sessions stay."""
    await call.app.channels.remove(name)


async def _view(call: Call, stored: Stored[Channel]) -> ChannelView:
    running = await call.app.channels.current(stored.name)
    spent = await call.engine.store.read(budgets.spent, stored.value.origin(stored.name).budget or "", time.time())
    health = ChannelHealth(problem=running.problem if running else None, tokens_today=spent)
    return {**stored.view(), **health, **stored.value.details(stored.name, call.base_url)}
