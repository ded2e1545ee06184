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
from engine.sessions import outbox
from engine.store import resources
from engine.store.resources import Saved, Stored
from engine.usage import budgets
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints
from router.http.parsers import invalid, parse_body
from router.routing.channel_state import Condition, State, condition
from router.routing.running_channel import RunningChannel
from router.visitors import proxies

endpoints = Endpoints()

_JsonObject = RootModel[dict[str, Any]]


class ChannelCheck(Struct):
    ok: bool
    """True in the states `running` and `unpublished`."""
    detail: str
    """What works, or what to do."""
    state: State
    accepted: bool
    """Whether the platform has accepted the credentials and the set-up, whatever else is wrong."""


class ChannelHealth(TypedDict):
    """A channel's view also has the settings of its kind, and what is needed to put it to use, such as its link."""

    state: State
    problem: str | None
    """Why the state is not `running`, and what to do."""
    tokens_today: int


ChannelView = Annotated[dict[str, Any], dump_of(Channel, Saved, ChannelHealth)]


class ChannelList(TypedDict):
    channels: list[ChannelView]


@endpoints.get("/api/channels", Access.READ)
async def list_channels(call: Call) -> ChannelList:
    """All channels, each with its `state`, and its `problem` if it has one."""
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
    if running := await call.app.channels.current(name):
        await running.problems.forget_earlier()
    await call.engine.store.write(outbox.retry_channel, name)
    await call.app.outbox.sweep()
    return await _view(call, stored) | stored.value.shown_once(f"{call.base_url}/hooks/{name}")


@endpoints.post("/api/channels/{name}/check", Access.EDIT)
async def check_channel(call: Call, name: str) -> ChannelCheck:
    """Try the channel's credentials and its set-up on the platform. What is found becomes its `state`."""
    channel = await call.app.channels.require(name)
    call.engine.pause.refuse()
    works = await channel.check()
    found = await _condition(call, name, channel.config, channel)
    if works and found.state in ("running", "unpublished"):
        return ChannelCheck(True, f"{works} {found.problem or ''}".strip(), found.state, True)
    return ChannelCheck(False, found.problem or "It has just begun to work. Check it again.", found.state, bool(works))


@endpoints.delete("/api/channels/{name}", Access.EDIT)
async def delete_channel(call: Call, name: str) -> None:
    """Stop and delete the channel. Its sessions stay."""
    await call.app.channels.remove(name)


async def _view(call: Call, stored: Stored[Channel]) -> ChannelView:
    running = await call.app.channels.current(stored.name)
    spent = await call.engine.store.read(budgets.spent, stored.value.origin(stored.name).budget or "", time.time())
    found = await _condition(call, stored.name, stored.value, running)
    health = ChannelHealth(state=found.state, problem=found.problem, tokens_today=spent)
    return {**stored.view(), **health, **stored.value.details(stored.name, call.base_url)}


async def _condition(call: Call, name: str, channel: Channel, running: RunningChannel | None) -> Condition:
    if running:
        await running.problems.refresh()
    problem = running.problem if running else None
    if isinstance(channel, WebChannel):
        problem = problem or proxies.by_settings(call.app.settings)
    return await call.engine.store.read(condition, name, channel, problem, call.engine.pause.holds)
