"""A request to a profile's API that is answered in one piece, as embeddings and transcripts are."""

from typing import Any

import aiohttp

from engine.errors import Invalid
from engine.guard import Guard
from engine.models import faults
from engine.models.answers import ModelError
from engine.models.chat_request import api_url
from engine.profiles import Profile


async def post(guard: Guard, profile: Profile, key: str | None, path: str, **body: Any) -> bytes:
    """One attempt, which gives the answer or raises `ModelError`. `body` is aiohttp's `json` or `data`."""
    url = api_url(profile, path)
    try:
        async with guard.session(url).post(
            url,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=aiohttp.ClientTimeout(total=profile.timeout_seconds),
            allow_redirects=False,
            **body,
        ) as response:
            if response.status != 200:
                raise faults.classify(response.status, await response.text(errors="replace"), response.headers)
            return await response.read()
    except Invalid as error:
        raise ModelError("final", error.message) from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise ModelError("passing", f"The connection failed: {str(error) or 'timeout'}") from None
