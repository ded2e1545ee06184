"""Sending a tool's request so that it takes effect once at most, and telling the model what came of it."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import aiohttp
import msgspec

from engine.base.redaction import redact
from engine.errors import Invalid
from engine.guard import Guard, never_sent
from engine.tools.access_tokens import AccessTokens, NoToken
from engine.tools.credentials import ClientCredentials
from engine.tools.http import answer_fields
from engine.tools.http.request import Request, build
from engine.tools.http.styles import Unsendable
from engine.tools.http_apis import HttpApi
from engine.tools.http_tools import HttpTool
from engine.tools.toolbox import LARGEST_RESULT, OVER_A_LIMIT, TOO_LARGE, UNREACHABLE, Result, not_run, unknown_outcome

log = logging.getLogger(__name__)

_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10)  # The agent's `tool_seconds` bounds the whole.
_ERROR_CHARACTERS = 2000
_TOO_MANY_VALUES = OVER_A_LIMIT.format(limit=f"{answer_fields.MOST_COMMAS:,} values")
_WITHHELD = "Done (HTTP {}). The answer is not shown, because it is no JSON with the fields that this tool names."


@dataclass(frozen=True)
class Report:
    """What the team may know of a call, beside what the model is told."""

    request: str | None = None
    status: int | None = None
    cause: str | None = None
    answer: str = ""
    """The whole of it, also where the tool names fields."""


class _Broken(Exception):
    """Hides a lost connection from aiohttp, which would send a GET, PUT or DELETE again."""


class Sender:
    def __init__(self, guard: Guard, tokens: AccessTokens) -> None:
        self._guard = guard
        self._tokens = tokens

    async def send(self, api: HttpApi, tool: HttpTool, arguments: dict[str, Any]) -> Result:
        """The result's `data` is a `Report`."""
        try:
            request = build(api, tool, arguments)
        except Unsendable as error:
            return not_run(str(error))
        try:
            status, text = await self._authorized(request, api.client_credentials)
        except NoToken as error:
            return replace(not_run(UNREACHABLE), data=Report(request.shown, cause=str(error)))
        except (_Broken, aiohttp.ClientError, Invalid) as error:
            source = error.__cause__ if isinstance(error, _Broken) else error
            # Other errors may quote the URL, and with it a key in the query.
            is_plain = isinstance(source, aiohttp.ClientConnectorError | Invalid)
            cause = redact(str(source)) if is_plain else type(source).__name__
            log.warning("%s %s%s failed: %s", tool.method, api.url, tool.path, cause)
            result = not_run(UNREACHABLE) if never_sent(error) else unknown_outcome("the connection broke off")
            return replace(result, data=Report(request.shown, cause=cause))
        if text is None:
            return Result(TOO_LARGE, error=True, data=Report(request.shown, status))
        report = Report(request.shown, status, answer=text)
        if tool.answer_fields and text and status < 300:
            if answer_fields.is_too_large(text):
                return Result(_TOO_MANY_VALUES, error=True, data=report)
            text = await asyncio.to_thread(answer_fields.only, text, tool.answer_fields) or _WITHHELD.format(status)
        return replace(_result(status, text), data=report)

    async def _authorized(self, request: Request, client: ClientCredentials | None) -> tuple[int, str | None]:
        """A 401 says that the request was not taken, so it is sent once more, with a new token."""
        if not client:
            return await self._exchange(request, {})
        first = await self._tokens.authorization(client)
        status, text = await self._exchange(request, {"authorization": first})
        if status != 401:
            return status, text
        return await self._exchange(request, {"authorization": await self._tokens.authorization(client, first)})

    async def _exchange(self, request: Request, authorization: dict[str, str]) -> tuple[int, str | None]:
        """The status and the answer, which is None if it is too large."""
        async with self._guard.session(request.url).request(
            request.method,
            request.url,
            headers=request.headers | authorization,
            data=request.body,
            allow_redirects=False,
            timeout=_TIMEOUT,
            middlewares=[_once],
        ) as response:
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > LARGEST_RESULT:
                    if response.status >= 300:  # Only its beginning is shown, and the status says whether the tool ran.
                        break
                    return response.status, None
            return response.status, _text(response, bytes(content))


async def _once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    try:
        return await send(request)
    except aiohttp.ClientError as error:
        raise _Broken from error


def _result(status: int, text: str) -> Result:
    if status < 300:
        return Result(text or f"Done (HTTP {status}).")
    if status < 400:
        return Result(f"The server answered with a redirect (HTTP {status}), which is not followed.", error=True)
    said = f"HTTP {status}: {redact(text)[:_ERROR_CHARACTERS]}" if text else f"HTTP {status}"
    # A server that fails, or a gateway that gives up on it, may have done the work all the same.
    return unknown_outcome(f"the server failed ({said})") if status >= 500 else Result(said, error=True)


def _text(response: aiohttp.ClientResponse, content: bytes) -> str:
    with suppress(msgspec.DecodeError, RecursionError):
        content = msgspec.json.format(content, indent=-1)  # Indentation costs tokens.
    try:
        return content.decode(response.charset or "utf-8-sig").strip()
    except (UnicodeError, LookupError):
        if response.content_type.startswith("text/") or response.content_type.endswith(("json", "xml")):
            return content.decode(errors="replace").strip()
        return f"[{len(content):,} bytes of type {response.content_type}, which cannot be shown here]"
