"""One HTTP request to a profile's API. Every way in which it fails becomes a `ModelError`."""

import asyncio
import errno
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import aiohttp
from yarl import URL

from engine.base.redaction import without
from engine.errors import Invalid
from engine.guard import Guard
from engine.models import faults
from engine.models.answers import ModelError
from engine.models.profiles import Profile
from engine.net.whole_answers import read_whole

CONNECT_SECONDS = 10
_ERROR_BYTES = 16_384


async def post(guard: Guard, profile: Profile, path: str, **body: Any) -> bytes:
    """Post a request whose answer comes in one piece, such as a transcript. `body` is aiohttp's `json` or `data`."""
    async with _request(guard, profile, path, aiohttp.ClientTimeout(profile.timeout_seconds), **body) as response:
        return await read_whole(response.content.iter_any())


def stream(
    guard: Guard,
    profile: Profile,
    path: str,
    body: bytes | aiohttp.Payload,
    headers: Mapping[str, str],
    *,
    trusted: bool,
) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
    """Post a request for server-sent events, which may take any time. The caller times their progress."""
    timeout = aiohttp.ClientTimeout(connect=CONNECT_SECONDS)
    headers = {"Content-Type": "application/json", "Accept": "text/event-stream", **headers}
    return _request(guard, profile, path, timeout, headers, trusted, data=body)


@asynccontextmanager
async def _request(
    guard: Guard,
    profile: Profile,
    path: str,
    timeout: aiohttp.ClientTimeout,
    headers: Mapping[str, str] | None = None,
    trusted: bool = True,
    **body: Any,
) -> AsyncIterator[aiohttp.ClientResponse]:
    base = URL(profile.base_url)
    url = base.with_path(f"{base.raw_path.rstrip('/')}/{path}", encoded=True, keep_query=True)
    key = {"Authorization": f"Bearer {profile.api_key}"} if profile.api_key else {}
    headers = {"User-Agent": "Stellwerk", **(headers or {}), **key}
    if own := profile.headers:
        replaced = {name.lower() for name in own}
        headers = {name: value for name, value in headers.items() if name.lower() not in replaced} | own
    try:
        session = guard.session(url, trusted=trusted)
        async with session.post(url, headers=headers, timeout=timeout, allow_redirects=False, **body) as response:
            if response.status != 200:
                raise faults.classify(response.status, await _error_text(response, profile), response.headers)
            yield response
    except Invalid as error:
        raise ModelError("final", error.message) from None
    except (aiohttp.ClientError, TimeoutError) as error:
        if isinstance(error, aiohttp.ClientConnectorError) and error.errno == errno.ECONNREFUSED:
            cause = f"Nothing listens at {url.host_port_subcomponent}: the model's server is not running there."
            raise ModelError("passing", cause) from None
        raise ModelError("passing", f"The connection failed: {str(error) or type(error).__name__}") from None


async def _error_text(response: aiohttp.ClientResponse, profile: Profile) -> str:
    """Without the values of the profile's headers, which are secret whatever their names."""
    try:
        body = await response.content.readexactly(_ERROR_BYTES)
    except asyncio.IncompleteReadError as shorter:
        body = shorter.partial
    return without(body.decode(errors="replace"), (profile.headers or {}).values())
