"""Sending a file: Slack names an address for its bytes, and shares it some time after they have come."""

import asyncio
from contextlib import suppress
from io import BytesIO

import aiohttp
from yarl import URL

from channels.contract import UPLOAD_SECONDS
from channels.slack.web_api import Fault, WebApi
from engine.errors import Invalid
from engine.guard import Guard
from engine.messages import Address
from engine.outcomes import Outcome, Rejected, Retry, Sent

SHARING_PAUSES = (0.25, 0.5, 1, 2, 4, 8, 8)
_TIMEOUT = aiohttp.ClientTimeout(total=UPLOAD_SECONDS, connect=10)


async def send(api: WebApi, guard: Guard, address: Address, name: str, content: bytes) -> Outcome:
    try:
        slot = await api.files_getUploadURLExternal(filename=name, length=len(content))
    except Fault as fault:  # Nothing can have been shared yet.
        return Retry(fault.message) if fault.may_have_worked else fault.outcome
    if failure := await _upload(api, guard, slot["upload_url"] or "", content):
        return failure
    try:
        await api.files_completeUploadExternal(
            files=[{"id": slot["file_id"]}], channel_id=address["channel"], thread_ts=address.get("thread")
        )
    except Fault as fault:
        return fault.outcome
    return await _shared(api, slot["file_id"])


async def _upload(api: WebApi, guard: Guard, address: str, content: bytes) -> Retry | Rejected | None:
    """The URL is its own credential. Only the host that an editor configured may be private."""
    try:
        url = URL(address, encoded=True)
        session = guard.session(url, trusted=url.host == URL(api.base_url).host)
        async with session.post(url, data=BytesIO(content), timeout=_TIMEOUT, allow_redirects=False) as response:
            status, reason = response.status, f"Slack answered the upload with HTTP {response.status}."
    except Invalid as error:
        return Rejected(f"Slack's address for the upload was refused: {error.message}")
    except (aiohttp.ClientError, TimeoutError) as error:
        return Retry(f"The upload to Slack broke off ({type(error).__name__}).")
    if status == 200:
        return None
    return Retry(reason) if status in (408, 429) or status >= 500 else Rejected(reason)


async def _shared(api: WebApi, file_id: str) -> Outcome:
    """Wait until the file shows, so that no later message overtakes it. Where we cannot look, Slack's word stands."""
    with suppress(Fault):
        for pause in (0, *SHARING_PAUSES):
            await asyncio.sleep(pause)
            if ((await api.files_info(file=file_id))["file"] or {}).get("shares"):
                return Sent()
        return Rejected("Slack took it, but has not shown it. Look in the conversation before you send it again.")
    return Sent()
