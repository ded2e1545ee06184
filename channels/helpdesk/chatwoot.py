"""Chatwoot, as an agent bot. An administrator's token lets us make that bot, and read what a bot cannot."""

import hmac
import time
from collections.abc import AsyncIterator, Sequence
from itertools import count

from msgspec import Struct

from channels.contract import Host, Json, Shows, Webhook
from channels.helpdesk.chatwoot_bot import AgentBot, Credentials
from channels.helpdesk.config import ChatwootConfig
from channels.helpdesk.desk import Desk, Owner
from channels.helpdesk.payloads import Conversation, Message, Party, seconds
from channels.kit.rest import Answer, Body, Failed, outcome_of
from engine.base.text import storable
from engine.base.units import MEGABYTE
from engine.errors import Unauthorized, Unavailable
from engine.messages import Address
from engine.outcomes import Retry, Sent
from engine.sessions.catch_ups import Gap

SIGNATURE_SECONDS = 300
CATCH_UP_SECONDS = 120
PAGE_MESSAGES = 20
LARGEST_FILE = 40 * MEGABYTE

_TOKEN_HEADER = "Api-Access-Token"
"""The name is spelt with hyphens, since proxies drop a header with underscores."""


class _Messages(Struct):
    payload: list[Message]


class _Conversations(Struct):
    payload: list[Conversation]


class _Page(Struct):
    data: _Conversations


class Chatwoot(Desk):
    name = "Chatwoot"
    advice = "Check account_id and the token, and save the channel again. An access_token must be an administrator's."

    def __init__(self, config: ChatwootConfig, host: Host) -> None:
        super().__init__(config, host, f"/api/v1/accounts/{config.account_id}")
        self._config = config
        self._bot = AgentBot(config, host, self._as_administrator)
        self.catch_up_seconds = CATCH_UP_SECONDS if config.access_token else None

    async def post(self, conversation: int, action: str, body: Body) -> None:
        known = await self._bot.credentials()
        if not (token := known.token):
            raise Failed(Retry("The bot has not been set up in Chatwoot yet."))
        try:
            await self._call("POST", f"/conversations/{conversation}/{action}", {_TOKEN_HEADER: token}, body)
        except Failed as failure:
            may_be_reset = failure.code == "unauthorized" and action != "toggle_typing_status"
            if not may_be_reset or (await self._bot.renewed(known)).token == token:
                raise
            await self.post(conversation, action, body)

    def shows(self, address: Address) -> Shows:
        """Other inboxes pass on few kinds of buttons or none, each with limits of its own."""
        in_widget = bool(address.get("widget"))
        return Shows(choices=in_widget, cards=in_widget, file_bytes=LARGEST_FILE)

    def owner(self, conversation: Conversation) -> Owner:
        if conversation.status == "pending":
            return "bot"
        return "resolved" if conversation.status == "resolved" else "staff"

    async def alert_staff(self, conversation: int) -> None:
        if self._config.transfer_team:
            await self.post(conversation, "assignments", {"team_id": self._config.transfer_team})

    async def verify(self, webhook: Webhook) -> None:
        """Versions before about 4.13 do not sign, and give their bots no secret."""
        known = await self._bot.credentials()
        if not (secret := known.secret):
            return await super().verify(webhook)
        sent_at = webhook.headers.get("x-chatwoot-timestamp", "")
        if not (sent_at.isascii() and sent_at.isdigit() and abs(time.time() - float(sent_at)) <= SIGNATURE_SECONDS):
            raise Unauthorized("unauthorized", "The webhook's timestamp is missing, or more than five minutes off.")
        if not _is_signed(webhook, sent_at, secret):
            may_be_reset = self._has_url_secret(webhook)  # Without this, any stranger could make us ask Chatwoot.
            if not (may_be_reset and _is_signed(webhook, sent_at, await self._current_secret(known))):
                raise Unauthorized("unauthorized", "The webhook's signature is missing or wrong.")
        return None

    async def _current_secret(self, doubted: Credentials) -> str | None:
        try:
            return (await self._bot.renewed(doubted)).secret
        except Failed as failure:
            raise Unavailable("platform_failed", f"The bot's secret could not be fetched. {failure.message}") from None

    def verified_user(self, conversation: Conversation) -> str | None:
        """The mark is on the browser's session and not on the identifier, so it needs the team's word as well."""
        meta = conversation.meta
        if self._config.trust_identity and meta.hmac_verified and meta.sender and meta.sender.identifier:
            return storable(str(meta.sender.identifier))
        return None

    def serves(self, account: Party | None) -> bool:
        """A bot of the whole installation also hears other accounts, whose conversations have the same numbers."""
        return account is None or account.id == self._config.account_id

    async def set_up(self) -> str | None:
        if not self._config.access_token:
            return None
        await self._bot.set_up()
        return f"The bot {self._config.bot_name!r} answers in inbox {', '.join(map(str, self._config.inboxes))}."

    async def remove(self) -> None:
        await self._bot.retire()

    async def show_typing(self, conversation: int, is_typing: bool) -> bool:
        body = {"typing_status": "on" if is_typing else "off"}
        return isinstance(await outcome_of(self.post(conversation, "toggle_typing_status", body)), Sent)

    async def conversation(self, conversation: int) -> Conversation | None:
        if not self._config.access_token:
            return None
        return (await self._as_administrator("GET", f"/conversations/{conversation}")).read(Conversation)

    async def messages(self, conversation: int) -> Sequence[Message] | None:
        return await self._page_of(conversation) if self._config.access_token else None

    async def waiting(self, gap: Gap) -> AsyncIterator[tuple[Conversation, Gap]]:
        """People also park conversations as pending, so those from before the bot's time in an inbox are left alone."""
        for inbox, attached_at in (await self._bot.credentials()).inboxes.items():
            since, earliest = (max(attached_at, moment // 1) for moment in (gap.since, gap.earliest))
            for conversation in await self._pending(inbox, since):
                yield conversation, Gap(since, earliest)

    async def messages_in(self, conversation: int, gap: Gap) -> list[Message]:
        """Whole pages, back to the gap's start and a message of ours, or else to the earliest that counts."""
        found: list[Message] = []
        while True:
            page = await self._page_of(conversation, f"?before={found[0].id}" if found else "")
            recent = [message for message in page if seconds(message.created_at) >= gap.earliest]
            found[:0] = recent
            if len(recent) < PAGE_MESSAGES:
                return found
            if seconds(found[0].created_at) < gap.since and any(message.marker for message in found):
                return found

    async def _page_of(self, conversation: int, query: str = "") -> list[Message]:
        answer = await self._as_administrator("GET", f"/conversations/{conversation}/messages{query}")
        return answer.read(_Messages).payload

    async def _pending(self, inbox: str, since: float) -> list[Conversation]:
        """Lists all pending conversations before any is answered, since an answer moves one to the first page."""
        found: list[Conversation] = []
        for number in count(1):
            query = f"status=pending&inbox_id={inbox}&sort_by=last_activity_at_desc&page={number}"
            page = (await self._as_administrator("GET", f"/conversations?{query}")).read(_Page).data.payload
            recent = [conversation for conversation in page if seconds(conversation.last_activity_at) >= since]
            found += recent
            if not page or len(recent) < len(page):
                break
        return found

    async def _as_administrator(self, method: str, path: str, body: Json | None = None) -> Answer:
        return await self._call(method, path, {_TOKEN_HEADER: self._config.access_token or ""}, body)


def _is_signed(webhook: Webhook, sent_at: str, secret: str | None) -> bool:
    if not secret:
        return False
    expected = hmac.digest(secret.encode(), f"{sent_at}.".encode() + webhook.body, "sha256").hex()
    return hmac.compare_digest(webhook.headers.get("x-chatwoot-signature", "").encode(), f"sha256={expected}".encode())
