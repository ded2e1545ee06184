"""Channels, and the webhooks through which platforms reach them."""

import operator
from functools import reduce
from typing import Any

from pydantic import RootModel, ValidationError

from channels.config import Channel, kinds
from channels.contract import Webhook
from engine import resources
from engine.errors import NotFound
from engine.resources import Stored
from router.access import Access
from router.endpoints import Call, Endpoints, invalid, parse_body
from router.services.channels import Channels

endpoints = Endpoints()

_JsonObject = RootModel[dict[str, Any]]


@endpoints.get("/api/channels", Access.READ)
async def list_channels(call: Call) -> dict[str, list[dict[str, Any]]]:
    """All channels, each with its `problem` if it has one."""
    stored = await call.engine.store.read(resources.find_all, call.engine.vault, Channel)
    return {"channels": [await _view(call, channel) for channel in stored]}


@endpoints.get("/api/channels/{name}", Access.READ)
async def get_channel(call: Call, name: str) -> dict[str, Any]:
    """One channel, without its secrets."""
    return await _view(call, await call.engine.store.read(resources.get, call.engine.vault, Channel, name))


@endpoints.put("/api/channels/{name}", Access.EDIT, takes=reduce(operator.or_, kinds().values(), Channel))
async def put_channel(call: Call, name: str, body: bytes) -> dict[str, Any]:
    """Create or replace a channel. It starts, or starts anew, at once."""
    try:
        channel = Channel.parse(parse_body(_JsonObject, body).root)
    except ValidationError as error:
        raise invalid(error) from None
    if channel.endpoint:
        call.engine.guard.check(channel.endpoint)
    return await _view(call, await call.engine.store.configure(resources.put, call.engine.vault, name, channel))


@endpoints.delete("/api/channels/{name}", Access.EDIT)
async def delete_channel(call: Call, name: str) -> None:
    """Stop and delete the channel. Its sessions stay."""
    await call.engine.store.configure(resources.remove, Channel.resource_kind, name)
    await call.app.service(Channels).current(name)


@endpoints.post("/hooks/{name}", Access.PUBLIC)
async def receive_webhook(call: Call, name: str, body: bytes) -> Any:
    """For platforms. It is answered only once the message is on disk."""
    if (channel := await call.app.service(Channels).current(name)) is None:
        raise NotFound("not_found", f"There is no channel named {name!r}.")
    received = await channel.adapter.receive(Webhook(call.request.headers, call.request.query_params, body))
    await channel.accept(received.items)
    return received.answer


async def _view(call: Call, stored: Stored[Channel]) -> dict[str, Any]:
    running = await call.app.service(Channels).current(stored.name)
    return {**stored.view(), "problem": running and running.problem}
