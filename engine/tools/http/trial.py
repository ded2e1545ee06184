"""Calling an HTTP tool once, for the editor who is setting it up."""

import asyncio
import time
from functools import partial
from typing import Any

from msgspec import Struct

from engine.base.redaction import redact
from engine.base.text import shorten
from engine.tools import toolbox
from engine.tools.http import answer_fields
from engine.tools.http.sender import Report, Sender
from engine.tools.http_apis import HttpApi

TRIAL_SECONDS = 30
_SHOWN_TOKENS = 10_000


class Tried(Struct):
    ok: bool
    result: str
    """What the model would be told."""
    milliseconds: int
    request: str | None
    """The method and URL, without credentials."""
    status: int | None
    cause: str | None
    """Why no answer came."""
    fields: list[str]
    """The fields that the whole answer has, as `answer_fields` names them."""


async def try_http_tool(sender: Sender, api: HttpApi, name: str, arguments: dict[str, Any]) -> Tried:
    saved = api.tools[name]
    parameters = saved.parameters(without=set(saved.filled_by(api.credential_places)) - arguments.keys())
    runnable = toolbox.Tool(name, "", parameters, partial(sender.send, api, saved))
    began = time.monotonic()
    result = await toolbox.run(runnable, arguments, TRIAL_SECONDS)
    milliseconds = round((time.monotonic() - began) * 1000)
    report: Report = result.data or Report()
    fields = [] if result.error else await asyncio.to_thread(answer_fields.listed, redact(report.answer, shortest=12))
    text = shorten(result.text, _SHOWN_TOKENS)
    return Tried(not result.error, text, milliseconds, report.request, report.status, report.cause, fields)
