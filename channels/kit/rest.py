"""JSON calls to a platform that has no SDK, on httpx and through the guard."""

from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import aiohttp
import httpx
import msgspec

from channels.contract import UPLOAD_SECONDS, Json
from engine.errors import Invalid, Upstream
from engine.guard import Guard, never_sent
from engine.messages import Attachment
from engine.net.retry_after import retry_after
from engine.net.whole_answers import read_whole
from engine.outcomes import Outcome, Rejected, Retry, Sent, Unknown

T = TypeVar("T")

_HEADERS = {
    "Accept": "application/json",
    "Accept-Encoding": "identity",
    "User-Agent": "Stellwerk",
}
_JSON = {"Content-Type": "application/json"}
_TIMEOUT = httpx.Timeout(20, connect=10).as_dict()
_UPLOAD_TIMEOUT = httpx.Timeout(UPLOAD_SECONDS, connect=10).as_dict()
_parse_url = lru_cache(maxsize=512)(httpx.URL)


class Failed(Upstream):
    """A call that did not succeed, with what that means for a part that it carried."""

    def __init__(self, outcome: Retry | Unknown | Rejected, code: str = "platform_failed") -> None:
        super().__init__(code, outcome.reason)
        self.outcome = outcome


async def outcome_of(calls: Awaitable[object]) -> Outcome:
    try:
        await calls
    except Failed as failure:
        return failure.outcome
    return Sent()


@dataclass(frozen=True)
class Upload:
    """A multipart body, with one file in `field`."""

    field: str
    file: Attachment
    content: bytes
    other_fields: Mapping[str, str] | None = None


Body = Json | Upload


@dataclass(frozen=True)
class Answer:
    platform: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def read(self, shape: type[T]) -> T:
        if (value := read(self.body, shape)) is None:
            raise Failed(Retry(f"{self.platform} gave an answer that cannot be read. Check the channel's api_url."))
        return value

    def failure(self, reason: str) -> Failed:
        """The failure as the answer's HTTP status alone describes it."""
        if self.status in (408, 429) or self.status >= 500:
            maybe_sent = self.status not in (429, 503)
            return Failed(Retry(reason, retry_after(self.headers), maybe_sent))
        if 300 <= self.status < 400:
            reason += " Set the channel's api_url to where it redirects."
        return Failed(Rejected(reason, by_credentials=self.status < 400 or self.status == 401))


def read(body: bytes, shape: type[T]) -> T | None:
    """Decode a JSON body, or give None if it has another shape. A number may come as a string."""
    try:
        return msgspec.json.decode(body, type=shape, strict=False)
    except (ValueError, RecursionError):
        return None


class Rest:
    """Uses the transport without a client, whose cookies, redirects and merging of options would only cost time."""

    def __init__(self, guard: Guard, platform: str, root: str) -> None:
        self._transport = guard.transport()
        self._platform = platform
        self._root = root.rstrip("/")

    async def call(self, method: str, path: str, headers: Mapping[str, str], body: Body | None = None) -> Answer:
        """Raises `Failed` if no answer comes."""
        request = _request(method, _parse_url(self._root + path), {**_HEADERS, **headers}, body)
        try:
            response = await self._transport.handle_async_request(request)
            try:
                content = await read_whole(response.aiter_raw())  # httpx would unpack a body of any size.
                return Answer(self._platform, response.status_code, response.headers, content)
            finally:
                await response.aclose()
        except Invalid as error:
            raise Failed(Rejected(error.message, by_credentials=True)) from None
        except (httpx.HTTPError, aiohttp.ClientError) as error:
            reason = f"{self._platform} could not be reached: {str(error) or type(error).__name__}"
            raise Failed(Retry(reason) if never_sent(error) else Unknown(reason)) from None

    async def close(self) -> None:
        await self._transport.aclose()


def _request(method: str, url: httpx.URL, headers: dict[str, str], body: Body | None) -> httpx.Request:
    if isinstance(body, Upload):
        files = {body.field: (body.file.name, body.content, body.file.media_type)}
        timeout = {"timeout": _UPLOAD_TIMEOUT}
        return httpx.Request(method, url, headers=headers, data=body.other_fields, files=files, extensions=timeout)
    content = None if body is None else msgspec.json.encode(body)
    return httpx.Request(method, url, headers=headers | _JSON, content=content, extensions={"timeout": _TIMEOUT})
