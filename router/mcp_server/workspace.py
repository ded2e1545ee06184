"""Our Live Workspace: the desk as an MCP App. It has no credentials, so its requests come to us as tool calls."""

import asyncio
import base64
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field
from starlette.responses import Response
from starlette.types import Message

from engine.base.config import Config, worded
from engine.base.retries import wait_until_set
from engine.errors import NotFound, Problem, TooLarge
from router.accounts.members import Access
from router.http import pages
from router.http.in_process import Api
from router.http.responses import HEARTBEAT, EventStream, error_response, json_response

URI = "ui://stellwerk/workspace.html"
MEDIA_TYPE = "text/html;profile=mcp-app"
WAIT_SECONDS = 20
"""How long a request waits for the next event of a session."""
LARGEST_ANSWER = 5_000_000

_DESK = worded(
    r"^/api/(sessions|archives|search|desk|contacts|key-events|attributes|me$)",
    "must be /api/me, or begin with /api/ and sessions, archives, search, desk, contacts, key-events or attributes",
)


class Reading(Config):
    path: str = Field(pattern=_DESK, max_length=2000)
    last_event_id: str = Field("", max_length=20)


class Action(Config):
    method: Literal["POST", "PUT", "DELETE"]
    path: str = Field(pattern=_DESK, max_length=2000)
    body: str = ""


def read(uri: str) -> dict[str, Any]:
    """The app's page, as MCP sends a resource."""
    if uri != URI:
        raise NotFound("not_found", "There is no such resource.")
    html = pages.self_contained("workspace", "Live Workspace")
    return {"contents": [{"uri": URI, "mimeType": MEDIA_TYPE, "text": html}]}


async def relay(api: Api, method: str, path: str, body: str, last_event_id: str = "") -> dict[str, Any]:
    """One request of the desk. An event stream is cut after its first events, and the desk resumes it."""
    desk = replace(api, member=replace(api.member, rights=api.member.rights & {Access.DESK, Access.MEMBER}))
    try:
        result = await desk.request(method, path, body.encode(), {"last-event-id": last_event_id})
        response = result if isinstance(result, Response) else json_response(result)
        content = await _content(response)
    except Problem as problem:
        response = error_response(problem)
        content = bytes(response.body)
    return {
        "status": response.status_code,
        "type": response.headers.get("content-type", ""),
        "disposition": response.headers.get("content-disposition", ""),
        "body": base64.b64encode(content).decode(),
    }


async def _content(response: Response) -> bytes:
    content, heard = bytearray(), asyncio.Event()

    async def send(message: Message) -> None:
        if (chunk := message.get("body")) and chunk != HEARTBEAT:
            content.extend(chunk)
            if isinstance(response, EventStream):
                heard.set()

    async def leave() -> Message:
        await wait_until_set(heard, WAIT_SECONDS)
        return {"type": "http.disconnect"}

    await response({"type": "http", "method": "GET", "headers": []}, leave, send)
    if len(content) > LARGEST_ANSWER:
        raise TooLarge("too_large", "This is too large for the workspace. Open the session in the console.")
    return bytes(content)
