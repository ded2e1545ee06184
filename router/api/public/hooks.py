"""The webhooks through which platforms reach their channels."""

import logging
from typing import Any

from channels.contract import Webhook
from engine.errors import Unavailable
from router.accounts.members import Access
from router.api.services import Call
from router.http.endpoints import Endpoints
from router.http.responses import error_response

log = logging.getLogger(__name__)

endpoints = Endpoints()


@endpoints.post("/hooks/{name}", Access.PUBLIC)
async def receive_webhook(call: Call, name: str, body: bytes) -> Any:
    """For platforms. It is answered only once the message is on disk."""
    channel = None
    try:
        channel = await call.app.channels.require(name)
        call.engine.pause.refuse()
        received = await channel.adapter.receive(Webhook(call.request.headers, call.request.query_params, body))
        await channel.accept(received.items)
    except Unavailable as error:
        log.error("A webhook of %s could not be stored: %s", name, error.__cause__ or error)
        response = error_response(error)
        response.status_code = channel.adapter.busy_status if channel else 500  # Every platform repeats after 500.
        return response
    return received.answer
