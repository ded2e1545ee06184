"""Reading an outside service's answer in one piece."""

from collections.abc import AsyncIterable

import aiohttp

LARGEST_ANSWER = 8_000_000


async def read_whole(chunks: AsyncIterable[bytes], largest: int = LARGEST_ANSWER) -> bytes:
    """An answer that is too large fails as if its connection had broken off: the request may well have taken effect."""
    content = bytearray()
    async for chunk in chunks:
        content += chunk
        if len(content) > largest:
            raise aiohttp.ClientPayloadError(f"the answer has over {largest:,} bytes")
    return bytes(content)
