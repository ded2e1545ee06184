"""The settings of a Chatwoot or LiveDesk channel."""

import secrets
from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr
from sqlalchemy import Connection

from channels.config import Channel, Token
from engine.base.config import worded
from engine.errors import Invalid

Number = Annotated[int, Field(ge=1, lt=2**63)]


class DeskConfig(Channel):
    api_url: str
    webhook_secret: (
        Annotated[str, Field(pattern=worded(r"^[A-Za-z0-9_-]{16,200}$", "must have 16 to 200 letters, digits, - or _"))]
        | None
    ) = None
    """Part of the webhook's URL. If generated, only that save's answer shows it. Send null for a new one."""
    message_characters: int = Field(4_000, ge=500, le=150_000)
    """A longer reply is split. Lower it for an inbox whose platform takes less, such as Instagram."""

    _secret_is_new: bool = PrivateAttr(False)

    @property
    def endpoint(self) -> str:
        return self.api_url

    def completed(self, conn: Connection) -> Self:
        if fault := self.credentials_fault():
            raise Invalid("invalid_request", fault)
        secret = self.webhook_secret or secrets.token_urlsafe(24)
        channel = super().completed(conn).model_copy(update={"webhook_secret": secret})
        channel._secret_is_new = not self.webhook_secret  # noqa: SLF001  # It is a copy of `self`.
        return channel

    def credentials_fault(self) -> str | None:
        raise NotImplementedError

    def shown_once(self, webhook_url: str) -> dict[str, str]:
        return {"webhook_url": self.secret_url(webhook_url)} if self._secret_is_new else {}

    def secret_url(self, webhook_url: str) -> str:
        return f"{webhook_url}?secret={self.webhook_secret}"


class LiveDeskConfig(DeskConfig):
    secret_fields = ("api_key", "api_secret", "webhook_secret")

    kind: Literal["livedesk"]
    api_key: Token | None = None
    """From Project Settings, API Management."""
    api_secret: Token | None = None
    """The secret of that key."""
    api_url: str = "https://livedesk-api.engagelab.com"
    """The root of LiveDesk's API."""

    def credentials_fault(self) -> str | None:
        return None if self.api_key and self.api_secret else "api_key and api_secret: Fields required"


class ChatwootConfig(DeskConfig):
    secret_fields = ("access_token", "bot_token", "signing_secret", "webhook_secret")

    kind: Literal["chatwoot"]
    account_id: Number
    """The number after /accounts/ in Chatwoot's address bar."""
    access_token: Token | None = None
    """An administrator's. With it the bot is set up for you, and catches up after downtime."""
    inboxes: tuple[Number, ...] = Field((), max_length=100)
    """With `access_token`: the ids of the inboxes that the bot answers in."""
    bot_name: str = Field("AI assistant", min_length=1, max_length=100)
    """With `access_token`: what customers see."""
    bot_token: Token | None = None
    """In place of `access_token`: that of an agent bot that you made yourself."""
    signing_secret: Token | None = None
    """With `bot_token`: that bot's secret. Each webhook must then be signed, and its URL needs no secret."""
    trust_identity: bool = False
    """A contact's identifier is the verified `user`, if Chatwoot has validated it. Every inbox must enforce that."""
    transfer_team: Number | None = None
    """The id of the team that gets a conversation on a handoff."""
    api_url: str = "https://app.chatwoot.com"
    """The root of your Chatwoot."""

    def credentials_fault(self) -> str | None:
        if bool(self.access_token) == bool(self.bot_token):
            return "Give either access_token or bot_token. To drop one that is stored, send null for it."
        if bool(self.access_token) != bool(self.inboxes):
            return "inboxes: needed with access_token, and only with it"
        return None

    def shown_once(self, webhook_url: str) -> dict[str, str]:
        if self.access_token:
            return {}
        return {"webhook_url": webhook_url} if self.signing_secret else super().shown_once(webhook_url)
