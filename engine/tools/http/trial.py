"""Calling an HTTP tool once, for the editor who is setting it up."""

import time
from functools import partial
from typing import Any

from msgspec import Struct

from engine.base.text import shorten
from engine.guard import Guard
from engine.tools import toolbox
from engine.tools.http import sender
from engine.tools.http_apis import HttpApi

TRIAL_SECONDS = 30
_SHOWN_TOKENS = 10_000


class Tried(Struct):
    ok: bool
    result: str
    """What the model would be told."""
    milliseconds: int
    request: str | None = None
    """The method and URL, without credentials."""
    status: int | None = None
    cause: str | None = None
    """Why no answer came."""


async def try_http_tool(guard: Guard, api: HttpApi, name: str, arguments: dict[str, Any]) -> Tried:
    saved = api.tools[name]
    runnable = toolbox.Tool(name, "", saved.parameters(), partial(sender.send, guard, api, saved))
    began = time.monotonic()
    result = await toolbox.run(runnable, arguments, TRIAL_SECONDS)
    milliseconds = round((time.monotonic() - began) * 1000)
    return Tried(not result.error, shorten(result.text, _SHOWN_TOKENS), milliseconds, **(result.data or {}))
