"""The webhooks through which platforms reach their channels."""

import logging
from typing import Any

from channels.contract import Webhook
from engine.errors import Unavailable
from router.access import Access
from router.endpoints import Call, Endpoints
from router.responses import error_response
from router.services.channels import Channels

log = logging.getLogger(__name__)

endpoints = Endpoints()


@endpoints.post("/hooks/{name}", Access.PUBLIC)
async def receive_webhook(call: Call, name: str, body: bytes) -> Any:
    """For platforms. It is answered only once the message is on disk."""
    channel = None
    try:
        channel = await call.app.service(Channels).require(name)
        call.app.pause.refuse()
        received = await channel.adapter.receive(Webhook(call.request.headers, call.request.query_params, body))
        await channel.accept(received.items)
    except Unavailable as error:
        log.error("A webhook of %s could not be stored: %s", name, error.__cause__ or error)
        response = error_response(error)
        response.status_code = channel.adapter.busy_status if channel else 500  # Every platform repeats after 500.
        return response
    return received.answer
