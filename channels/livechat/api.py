"""LiveChat's Web API, called as the operator or as the bot."""

import asyncio
import logging
import time

from aiohttp import encode_basic_auth
from msgspec import Struct

from channels.contract import Host, Json
from channels.kit.rest import Answer, Body, Failed, Rest, read
from channels.livechat.config import LiveChatConfig
from engine.base import redaction
from engine.net.retry_after import retry_after
from engine.outcomes import Rejected, Retry, Unknown

log = logging.getLogger(__name__)

TOKEN_SECONDS = 20 * 3600
"""A bot token lasts 24 hours."""

_CHANNEL_FAULTS = {
    "authentication": "Check account_id, access_token, organization_id and client_id, and save the channel again.",
    "license_expired": "Renew the LiveChat subscription, and save the channel again.",
    "license_not_found": "Check organization_id.",
    "unsupported_version": "Set the channel's api_version to a current one.",
    "limit_reached": "Raise the limit in LiveChat, and save the channel again.",
}
_SCOPES = "The access token needs the scopes agents-bot--all:rw, webhooks.configuration:rw and chats--all:rw."


class _Error(Struct):
    type: str
    message: str = ""
    data: Json | None = None


class _Refusal(Struct):
    error: _Error


class _Issued(Struct):
    token: str


class Api:
    def __init__(self, config: LiveChatConfig, host: Host) -> None:
        self._config = config
        self._host = host
        self._rest = Rest(host.guard, "LiveChat", f"{config.api_url.rstrip('/')}/v{config.api_version}")
        self._operator_authorization = encode_basic_auth(config.account_id, config.access_token or "")
        redaction.remember({"authorization": self._operator_authorization})
        self._region: dict[str, str] = {}
        self._bot_authorization = ""
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()
        self._warned = False

    async def as_operator(self, action: str, body: Json, *, area: str = "configuration") -> Answer:
        try:
            return await self._call(area, action, self._operator_authorization, body)
        except Failed as failure:
            if failure.code != "authorization":
                raise
            raise Failed(Rejected(f"{failure.message} {_SCOPES}", by_credentials=True), failure.code) from None

    async def as_bot(self, action: str, body: Body) -> Answer:
        authorization = await self.sign_in()
        try:
            return await self._call("agent", action, authorization, body)
        except Failed as failure:
            if failure.code != "authentication":
                raise
        return await self._call("agent", action, await self.sign_in(refused=authorization), body)

    async def sign_in(self, refused: str | None = None) -> str:
        """The bot's authorization. Callers that need a new one at the same time share one request."""
        async with self._renewing:
            if time.time() >= self._renew_at or self._bot_authorization == refused:
                self._bot_authorization = await self._issue_token()
                self._renew_at = time.time() + TOKEN_SECONDS
            return self._bot_authorization

    def sign_out(self) -> None:
        self._renew_at = 0

    async def close(self) -> None:
        await self._rest.close()

    async def _issue_token(self) -> str:
        if "bot_id" not in (state := await self._host.recall()):
            raise Failed(Retry("The bot has not been set up in LiveChat yet."))
        credentials = {
            "bot_id": state["bot_id"],
            "bot_secret": state["bot_secret"],
            "client_id": self._config.client_id,
            "organization_id": self._config.organization_id,
        }
        try:
            token = (await self.as_operator("issue_bot_token", credentials)).read(_Issued).token
        except Failed as failure:  # The sign-in failed, so no part has left, and none is at fault.
            if isinstance(failure.outcome, Rejected):
                raise Failed(Rejected(failure.message, by_credentials=True), "bot_refused") from None
            raise Failed(Retry(failure.message)) from None
        redaction.remember({"token": token})
        return f"Bearer {token}"

    async def _call(self, area: str, action: str, authorization: str, body: Body) -> Answer:
        for _ in range(2):
            headers = {"Authorization": authorization, **self._region}
            answer = await self._rest.call("POST", f"/{area}/action/{action}", headers, body)
            if answer.ok:
                self._warn_of_ageing(answer)
                return answer
            if (refusal := read(answer.body, _Refusal)) is None:
                raise answer.failure(f"LiveChat answered {action} with HTTP {answer.status}.")
            if refusal.error.type != "misdirected_request":
                break
            self._region = {"X-Region": str((refusal.error.data or {}).get("region"))}
        assert refusal
        raise Failed(_outcome(action, refusal.error, answer), refusal.error.type)

    def _warn_of_ageing(self, answer: Answer) -> None:
        if not self._warned and (end := answer.headers.get("deprecation") or answer.headers.get("legacy")):
            self._warned = True
            log.warning("LiveChat's API %s ends on %s. Raise the channel's api_version.", self._config.api_version, end)


def _outcome(action: str, error: _Error, answer: Answer) -> Retry | Unknown | Rejected:
    reason = f"LiveChat refused {action}: {redaction.redact(error.message)[:300].rstrip('.')} ({error.type})."
    match error.type:
        case "too_many_requests" | "service_unavailable" | "pending_requests_limit_reached" | "misdirected_request":
            return Retry(reason, retry_after(answer.headers))
        case "internal" | "request_timeout":
            return Retry(reason, maybe_sent=True)
        case fault if fault in _CHANNEL_FAULTS:
            return Rejected(f"{reason} {_CHANNEL_FAULTS[fault]}", by_credentials=True)
    return Rejected(reason)
