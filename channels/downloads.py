"""Fetching a file whose URL came in a message."""

from collections.abc import AsyncIterator, Collection, Mapping

import aiohttp
from yarl import URL

from engine.errors import Invalid, Unavailable, Upstream
from engine.guard import Guard

MOST_REDIRECTS = 5


async def fetch(
    guard: Guard,
    address: str,
    *,
    configured: str | None = None,
    credentials: Mapping[str, str] | None = None,
    credentials_for: Collection[str] = (),
    announced_early: bool = False,
) -> AsyncIterator[bytes]:
    """Only the origin of the URL that an editor `configured` may be private.

    The `credentials` go only to the origins of the URLs in `credentials_for`, after a redirect too.
    A file that was `announced_early` may still be on its way to its server, which then answers 403 or 404.
    """
    try:
        url = URL(address, encoded=address.isascii())
        for _ in range(MOST_REDIRECTS + 1):
            session = guard.session(url, trusted=bool(configured and _same_origin(url, configured)))
            headers = credentials if any(_same_origin(url, own) for own in credentials_for) else None
            async with session.get(url, headers=headers, allow_redirects=False) as response:
                if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                    url = url.join(URL(response.headers["Location"], encoded=True))
                    continue
                if announced_early and response.status in (403, 404):
                    raise Unavailable("not_stored_yet", f"The file's server answered HTTP {response.status}.")
                if response.status != 200:
                    kind = Unavailable if response.status in (408, 429) or response.status >= 500 else Upstream
                    raise kind("download_failed", f"The file's server answered HTTP {response.status}.")
                async for chunk in response.content.iter_any():
                    yield chunk
                return
    except (aiohttp.ClientError, Invalid, ValueError) as error:
        cause = error.message if isinstance(error, Invalid) else type(error).__name__  # The URL may hold a token.
        broke = isinstance(error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError)
        kind = Unavailable if broke else Upstream
        raise kind("download_failed", f"The file could not be fetched: {cause}") from None
    raise Upstream("download_failed", "The file's server redirects too often.")


def _same_origin(url: URL, other: str) -> bool:
    theirs = URL(other)
    return (url.scheme, url.raw_host, url.port) == (theirs.scheme, theirs.raw_host, theirs.port)
