"""What differs between help desks: credentials, paths, and who owns a conversation."""

import hmac
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import ClassVar, Literal

from channels.contract import Host, Json, Shows, Webhook
from channels.helpdesk.config import DeskConfig
from channels.helpdesk.payloads import Conversation, Message, Party
from channels.kit.rest import Answer, Body, Failed, Rest, read
from engine.base.redaction import redact
from engine.errors import Unauthorized
from engine.messages import Address
from engine.outcomes import Rejected, Retry
from engine.sessions.catch_ups import Gap

Owner = Literal["bot", "staff", "nobody", "resolved"]


class Desk(ABC):
    name: ClassVar[str]
    advice: ClassVar[str]
    """What to do when the credentials are refused."""
    posts_as_person: ClassVar[bool] = False
    """Whether our own messages come back under a person's name, perhaps without their marker."""
    catch_up_seconds: float | None = None

    def __init__(self, config: DeskConfig, host: Host, path: str) -> None:
        self._secret = (config.webhook_secret or "").encode()
        self._host = host
        self._rest = Rest(host.guard, self.name, config.api_url.rstrip("/") + path)

    @abstractmethod
    async def post(self, conversation: int, action: str, body: Body) -> None:
        """Act as the bot. Raises `Failed`."""

    @abstractmethod
    def owner(self, conversation: Conversation) -> Owner: ...

    @abstractmethod
    async def alert_staff(self, conversation: int) -> None:
        """Draw the staff's attention to a conversation that has been opened for a handoff."""

    async def verify(self, webhook: Webhook) -> None:
        if not self._has_url_secret(webhook):
            raise Unauthorized("unauthorized", "The secret in the webhook's URL is missing or wrong.")

    def shows(self, address: Address) -> Shows:
        return Shows()

    def verified_user(self, conversation: Conversation) -> str | None:
        """The organisation's own name for the conversation's contact, if the desk has verified it."""
        return None

    def serves(self, account: Party | None) -> bool:
        return True

    async def set_up(self) -> str | None:
        """Says what works, if there is anything to set up."""
        return None

    async def remove(self) -> None:  # noqa: B027
        """Undo the set-up."""

    async def show_typing(self, conversation: int, is_typing: bool) -> bool:
        """Tells whether the desk has accepted the call."""
        return False

    async def conversation(self, conversation: int) -> Conversation | None:
        """None if our credentials cannot read."""
        return None

    async def messages(self, conversation: int) -> Sequence[Message] | None:
        """The conversation's latest messages, oldest first, or None if our credentials cannot read."""
        return None

    async def waiting(self, gap: Gap) -> AsyncIterator[tuple[Conversation, Gap]]:
        """The bot's conversations in which webhooks may have been missed, each with its part of the gap."""
        return
        yield

    async def messages_in(self, conversation: int, gap: Gap) -> Sequence[Message]:
        """The conversation's messages in the gap, oldest first."""
        return ()

    async def try_credentials(self) -> None:
        """No call merely confirms the credentials, so this asks to open conversation 0, which never exists."""
        try:
            await self.post(0, "toggle_status", {"status": "open"})
        except Failed as failure:
            if failure.code not in ("no_such_record", "invalid"):
                raise

    async def close(self) -> None:
        await self._rest.close()

    def _has_url_secret(self, webhook: Webhook) -> bool:
        return hmac.compare_digest(webhook.query.get("secret", "").encode(errors="replace"), self._secret)

    async def _call(self, method: str, path: str, credentials: Mapping[str, str], body: Body | None = None) -> Answer:
        answer = await self._rest.call(method, path, credentials, body)
        if answer.ok:
            return answer
        error = read(answer.body, Json)
        detail = redact(str(error.get("error") or error.get("message") or error.get("errors") or "")) if error else ""
        reason = f"{self.name} answered HTTP {answer.status}{detail and ': '}{detail[:300].rstrip('.')}."
        if answer.status == 401:
            raise Failed(Rejected(f"{reason} {self.advice}", by_credentials=True), "unauthorized")
        if answer.status == 404 and (error is not None or not answer.body):
            raise Failed(Rejected(reason), "no_such_record")
        if answer.status == 404:
            raise Failed(Rejected(f"{reason} Check the channel's api_url."))
        if answer.status == 422 and "too many" in detail.lower():
            raise Failed(Retry(reason))
        if answer.status in (400, 422):
            raise Failed(Rejected(reason), "invalid")
        raise answer.failure(reason)
