"""Slack's Web API through the guard: one attempt for each call, and one kind of error."""

import json
import time
from typing import Any

import aiohttp
import msgspec
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from channels.contract import Json
from engine.errors import Invalid, Upstream
from engine.guard import Guard, never_sent
from engine.net.retry_after import retry_after
from engine.net.whole_answers import read_whole
from engine.outcomes import Rejected, Retry, Unknown

TIMEOUT = aiohttp.ClientTimeout(total=20, connect=10)
LACKING_SECONDS = 600

REINSTALL = "Install the app again, and save the channel with its new token."
_ADVICE = {
    "not_authed": "Save the channel with a token.",
    "invalid_auth": "Copy the token from the app's settings again, and save the channel with it.",
    "not_allowed_token_type": "bot_token begins with xoxb-, and app_token with xapp-.",
    "token_revoked": REINSTALL,
    "token_expired": f"Token rotation is not supported. {REINSTALL}",
    "account_inactive": REINSTALL,
    "missing_scope": "Add the scope in the app's settings, and install the app again.",
}
_SERVER_ERRORS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
_LACKING = (
    "unknown_method",
    "method_deprecated",
    "missing_scope",
    "not_authorized",
    "feature_disabled",
    "feature_not_enabled",
    "HTTP 404",
    "HTTP 405",
    "HTTP 501",
)


class Fault(Upstream):
    """A call that failed. `error` is Slack's name for the cause, and `outcome` what it means for a send."""

    def __init__(self, error: str, outcome: Retry | Unknown | Rejected) -> None:
        super().__init__("slack_failed", outcome.reason)
        self.error = error
        self.outcome = outcome

    @property
    def may_have_worked(self) -> bool:
        return isinstance(self.outcome, Unknown) or (isinstance(self.outcome, Retry) and self.outcome.maybe_sent)

    @property
    def is_final(self) -> bool:
        """Whether the same call would fail again, even with new credentials."""
        return self.error in _LACKING or (isinstance(self.outcome, Rejected) and not self.outcome.by_credentials)


class WebApi(AsyncWebClient):
    """The SDK's client with our transport. Its own follows redirects, reads proxy variables and sends twice."""

    def __init__(self, guard: Guard, root: str, token: str | None) -> None:
        super().__init__(token, base_url=f"{root}/api/", retry_handlers=[])
        self._guard = guard
        self._resting: dict[str, float] = {}

    def offers(self, method: str) -> bool:
        """False while a method is over its rate limit, and for a while after the workspace was found to lack it."""
        return self._resting.get(method, 0) <= time.monotonic()

    async def _request(self, *, http_verb: str, api_url: str, req_args: Json) -> Json:
        method, arguments = api_url.rpartition("/")[2], req_args["json"]
        try:
            url = URL(api_url)
            async with self._guard.session(url).request(
                http_verb,
                url,
                params=req_args["params"],
                data=arguments and msgspec.json.encode(arguments),
                headers=req_args["headers"],
                timeout=TIMEOUT,
                allow_redirects=False,
            ) as response:
                answer = _parse(await read_whole(response.content.iter_any()))
        except Invalid as error:
            raise Fault(error.code, Rejected(error.message, by_credentials=True)) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            reason = f"Slack did not answer {method}: {str(error) or 'timeout'}"
            raise Fault("no_answer", Retry(reason) if never_sent(error) else Unknown(reason)) from None
        if response.status == 200 and answer.get("ok"):
            return {"data": answer, "headers": response.headers, "status_code": 200}
        fault = _fault(method, response, answer)
        if fault.error in _LACKING:
            self._resting[method] = time.monotonic() + LACKING_SECONDS
        elif isinstance(fault.outcome, Retry) and fault.outcome.after:
            self._resting[method] = time.monotonic() + fault.outcome.after
        raise fault


def _parse(body: bytes) -> Json:
    try:
        return msgspec.convert(json.loads(body), dict[str, Any])  # msgspec would refuse half an emoji in a message.
    except ValueError:
        return {}


def _fault(method: str, response: aiohttp.ClientResponse, answer: Json) -> Fault:
    status = response.status
    error = str(answer.get("error") or f"HTTP {status}")
    reason = f"Slack answered {method} with {error}" + (f" ({answer['needed']})." if "needed" in answer else ".")
    if status == 429 or error in ("ratelimited", "rate_limited"):
        return Fault("ratelimited", Retry(reason, retry_after(response.headers)))
    if status >= 500 or status == 408 or error in _SERVER_ERRORS:
        return Fault(error, Retry(reason, retry_after(response.headers), maybe_sent=True))
    if error in _ADVICE:
        return Fault(error, Rejected(f"{reason} {_ADVICE[error]}", by_credentials=True))
    if answer:
        return Fault(error, Rejected(reason))
    reason += " That is no answer of Slack's API: check api_url."
    return Fault(error, Unknown(reason) if status < 300 else Rejected(reason, by_credentials=True))
