"""Access tokens for OAuth 2 client credentials. Each process holds one for each client, and stores none."""

import asyncio
import logging
import math
import re
import time
from base64 import b64encode
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote_plus

import aiohttp
import msgspec
from cachetools import LRUCache

from engine.base import redaction
from engine.base.tasks import Tasks
from engine.errors import Invalid
from engine.guard import Guard
from engine.net.whole_answers import read_whole
from engine.tools.credentials import ClientCredentials

log = logging.getLogger(__name__)

FETCH_SECONDS = 10
USED_SHARE = 0.9
"""How much of its lifetime a token is used for, so that none expires on its way."""

_LARGEST_ANSWER = 100_000
_MOST_CLIENTS = 1000
_FITS_A_HEADER = re.compile(r"[!-~]+")


class NoToken(Exception):
    """No token could be had, so the request that needed it was not sent. The message is for the team."""


@dataclass
class _Held:
    token: str = ""
    good_until: float = 0
    replaced: str = ""
    """The token before this one, which an answer on its way may still repeat."""
    fetching: asyncio.Task[str | None] | None = None


class AccessTokens:
    def __init__(self, guard: Guard, tasks: Tasks) -> None:
        self._guard = guard
        self._tasks = tasks
        self._held = LRUCache[str, _Held](_MOST_CLIENTS)

    async def authorization(self, client: ClientCredentials, refused: str | None = None) -> str:
        """The header's value. `refused` is one that has just met a 401, and is replaced unless it already was."""
        held = self._held.setdefault(client.model_dump_json(), _Held())
        if refused == f"Bearer {held.token}":
            held.good_until = 0
        if time.monotonic() >= held.good_until:
            held.fetching = held.fetching or self._tasks.start(self._renew(client, held))
            # The fetch is shared, so it goes on when one of those who wait for it is cancelled.
            if fault := await asyncio.shield(held.fetching):
                raise NoToken(f"no access token came from {client.token_url}: {fault}")
        return f"Bearer {held.token}"

    async def _renew(self, client: ClientCredentials, held: _Held) -> str | None:
        """Gives the reason if it fails."""
        began = time.monotonic()
        try:
            token, seconds = _token_of(*await self._ask(client))
        except (NoToken, Invalid, aiohttp.ClientError, TimeoutError) as error:
            fault = redaction.redact(str(error))[:300] or "it did not answer in time"
            log.warning("No access token came from %s: %s", client.token_url, fault)
            return fault
        finally:
            held.fetching = None
        if token != held.token:
            redaction.forget(held.replaced)
            redaction.remember({"token": token})
            held.replaced, held.token = held.token, token
        held.good_until = began + seconds * USED_SHARE
        return None

    async def _ask(self, client: ClientCredentials) -> tuple[int, bytes]:
        form = {"grant_type": "client_credentials", **client.fields} | ({"scope": client.scope} if client.scope else {})
        headers, secret = {"accept": "application/json"}, client.client_secret or ""
        if client.sent_in == "body":
            form |= {"client_id": client.client_id, "client_secret": secret}
        else:
            pair = f"{quote_plus(client.client_id)}:{quote_plus(secret)}"  # RFC 6749 has both encoded first.
            headers["authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
            redaction.remember(headers)
        timeout = aiohttp.ClientTimeout(FETCH_SECONDS)
        async with self._guard.session(client.token_url).post(
            client.token_url, data=form, headers=headers, allow_redirects=False, timeout=timeout
        ) as response:
            return response.status, await read_whole(response.content.iter_any(), _LARGEST_ANSWER)


class _Answer(msgspec.Struct):
    access_token: str = ""
    expires_in: float | None = None
    error: Any = None
    error_description: Any = None


def _token_of(status: int, content: bytes) -> tuple[str, float]:
    """The token and its lifetime in seconds. Some servers give that as text, and some give none."""
    try:
        answer = msgspec.json.decode(content, type=_Answer, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        answer = _Answer()
    if status < 300 and _FITS_A_HEADER.fullmatch(answer.access_token):
        return answer.access_token, answer.expires_in or math.inf
    said = ", ".join(str(part) for part in (answer.error, answer.error_description) if part)
    raise NoToken(f"HTTP {status}, {said or 'without a token'}")
