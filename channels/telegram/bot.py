"""python-telegram-bot's client behind the guard, and what its errors mean."""

import json
import os
from datetime import timedelta
from io import BytesIO
from typing import Any

import aiohttp
import telegram
from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, NetworkError, RetryAfter, TelegramError
from telegram.request import BaseRequest, RequestData

from channels.contract import UPLOAD_SECONDS
from engine.base.redaction import redact
from engine.errors import Invalid
from engine.guard import Guard, never_sent
from engine.net.whole_answers import read_whole
from engine.outcomes import Rejected, Retry, Unknown

os.environ.setdefault("PTB_TIMEDELTA", "true")  # Without it, each rate limit brings a deprecation warning.

POLL_SECONDS = 30
_UPLOAD_TIMEOUT = aiohttp.ClientTimeout(total=UPLOAD_SECONDS, connect=10)


class Broken(NetworkError):
    """Telegram gave no answer."""


class Bot(telegram.Bot):
    def __init__(self, token: str, root: str, guard: Guard) -> None:
        super().__init__(
            token,
            base_url=f"{root}/bot",
            base_file_url=f"{root}/file/bot",
            request=_Request(guard, root, 20),
            get_updates_request=_Request(guard, root, POLL_SECONDS + 15),
        )

    async def call(self, method: str, **parameters: Any) -> Any:
        """The result as plain JSON. The typed methods would fail a whole batch for one update that they cannot read."""
        # The public `do_api_request` warns of each method that has a typed twin. The library is capped for `_post`.
        return await self._post(method, parameters)


class _Request(BaseRequest):
    def __init__(self, guard: Guard, root: str, seconds: float) -> None:
        self._guard = guard
        self._root = root
        self._timeout = aiohttp.ClientTimeout(total=seconds, connect=10)

    @property
    def read_timeout(self) -> float | None:
        return self._timeout.total

    async def initialize(self) -> None:
        """The connections are the guard's."""

    async def shutdown(self) -> None:
        """The connections are the guard's."""

    async def do_request(
        self, url: str, method: str, request_data: RequestData | None = None, *_: Any, **__: Any
    ) -> tuple[int, bytes]:
        form: aiohttp.FormData | bytes
        if request_data and request_data.contains_files:
            form, headers, timeout = _multipart(request_data), {}, _UPLOAD_TIMEOUT
        else:
            form = request_data.url_encoded_parameters().encode() if request_data else b""
            headers, timeout = {"Content-Type": "application/x-www-form-urlencoded"}, self._timeout
        try:
            async with self._guard.session(self._root).request(
                method, url, data=form, headers=headers, timeout=timeout, allow_redirects=False
            ) as response:
                return response.status, await read_whole(response.content.iter_any())
        except (aiohttp.ClientError, TimeoutError, Invalid) as error:
            raise Broken(str(error) or "timeout") from error

    @staticmethod
    def parse_json_payload(payload: bytes) -> dict[str, Any]:
        """A proxy's error page is an ordinary failure, and needs no traceback in the log."""
        try:
            answer = json.loads(payload)
        except ValueError:
            answer = None
        return answer if isinstance(answer, dict) else {"result": None}


def _multipart(request_data: RequestData) -> aiohttp.FormData:
    form = aiohttp.FormData(request_data.json_parameters, quote_fields=False)
    for field, (name, content, media_type) in request_data.multipart_data.items():
        assert isinstance(content, bytes)
        form.add_field(field, BytesIO(content), filename=name, content_type=media_type)
    return form


def explain(error: TelegramError) -> str:
    """The error in words for the operator."""
    match error:
        case InvalidToken():
            return (  # A wrong path gets the same 404 as a malformed token.
                "Telegram does not accept the bot token. Get a new one from @BotFather and save the channel with it. "
                "If you have set api_url, check that too."
            )
        case Conflict():
            return "Another program or channel uses this bot token. Stop it, or give this channel a bot of its own."
        case Broken():
            return redact(f"Telegram did not answer: {error.message}")
    return redact(f"Telegram answered: {error.message}")


def outcome(error: TelegramError) -> Retry | Unknown | Rejected:
    reason = explain(error)
    match error:
        case RetryAfter(retry_after=wait):
            return Retry(reason, wait.total_seconds() if isinstance(wait, timedelta) else wait)
        case InvalidToken():
            return Rejected(reason, by_credentials=True)
        case BadRequest() | Forbidden():
            return Rejected(reason)
        case Broken():
            return Retry(reason) if never_sent(error) else Unknown(reason)
    return Retry(reason, maybe_sent=True)
