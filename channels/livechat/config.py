"""The settings of a LiveChat channel."""

import secrets
from typing import Annotated, Literal, Self

from pydantic import Field
from sqlalchemy import Connection

from channels.config import Channel, Token
from engine.base.config import worded
from engine.errors import Invalid

Id = Annotated[str, Field(pattern=worded(r"^[\w-]{1,100}$", "must have 1 to 100 letters, digits, - or _"))]
GroupId = Annotated[int, Field(ge=0, le=2**31)]


class LiveChatConfig(Channel):
    secret_fields = ("access_token", "webhook_secret")

    kind: Literal["livechat"]
    account_id: Id
    """The account that made the personal access token."""
    access_token: Token | None = None
    """A personal access token with the scopes agents-bot--all:rw, webhooks.configuration:rw and chats--all:rw."""
    organization_id: Id
    """Your organization's id in LiveChat, a UUID."""
    client_id: Id
    """Of your app in LiveChat's Developer Console, which owns the bot and its webhooks."""
    bot_name: str = Field("AI assistant", min_length=1, max_length=100)
    """What customers see. Each channel of one app needs its own."""
    groups: tuple[GroupId, ...] = Field((0,), min_length=1, max_length=200)
    """The groups whose chats the bot takes."""
    priority: Literal["first", "normal", "last"] = "first"
    """Whether the bot gets chats before the people in those groups, beside them, or when none is free."""
    max_chats: int = Field(500, ge=1, le=500)
    """How many chats the bot takes at once."""
    transfer_group: GroupId | None = None
    """The group that gets a chat on a handoff. Without one, the chat stays in its group."""
    webhook_secret: Annotated[Token, Field(min_length=16, max_length=200)] | None = None
    """What LiveChat proves its webhooks with. Generated if left out."""
    previews: bool = False
    """Whether the contact sees typing. LiveChat bills each call."""
    catch_up_minutes: int = Field(5, ge=1, le=1440)
    """How often the bot looks for messages whose webhook never came. LiveChat bills each look."""
    api_url: str = "https://api.livechatinc.com"
    """The root of LiveChat's API."""
    api_version: str = Field("3.6", pattern=worded(r"^3\.([6-9]|[1-9]\d)$", "must be 3.6 or a later 3.x"))
    """Raise it when LiveChat retires this one."""

    @property
    def endpoint(self) -> str:
        return self.api_url

    def completed(self, conn: Connection) -> Self:
        if not self.access_token:
            raise Invalid("invalid_request", "access_token: Field required")
        secret = self.webhook_secret or secrets.token_hex(16)
        return super().completed(conn).model_copy(update={"webhook_secret": secret})
