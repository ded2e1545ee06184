"""The settings of a Telegram channel."""

import secrets
from typing import Annotated, Literal, Self

from pydantic import StringConstraints, field_validator
from sqlalchemy import Connection

from channels.config import Channel
from engine.base.config import worded
from engine.errors import Invalid

GENERATED = "generated_"
"""Begins a webhook secret that the operator has never seen."""

_TOKEN = StringConstraints(
    strip_whitespace=True,
    max_length=256,
    pattern=worded(r"^[0-9]+:[A-Za-z0-9_-]+$", "must be the whole token from @BotFather, such as 123456:ABC-def"),
)
_SECRET = StringConstraints(
    strip_whitespace=True, pattern=worded(r"^[A-Za-z0-9_-]{1,256}$", "must have 1 to 256 letters, digits, - or _")
)


class TelegramConfig(Channel):
    secret_fields = ("bot_token", "webhook_secret")

    kind: Literal["telegram"]
    bot_token: Annotated[str, _TOKEN] | None = None
    """From @BotFather, such as `123456:ABC-def`. A later save may leave it out."""
    mode: Literal["polling", "webhook"] = "polling"
    """Polling needs no public URL."""
    webhook_secret: Annotated[str, _SECRET] | None = None
    """Generated if left out. Give one if you register the webhook yourself."""
    api_url: str = "https://api.telegram.org"
    """The root of the Bot API server."""
    link_previews: bool = False
    """Whether Telegram fetches a link in a reply, and shows a card for it."""

    @field_validator("api_url")
    @classmethod
    def _without_last_slash(cls, url: str) -> str:
        if not (root := url.strip().rstrip("/")):
            raise ValueError("must be a URL, such as https://api.telegram.org")
        return root

    @property
    def endpoint(self) -> str:
        return self.api_url

    def completed(self, conn: Connection) -> Self:
        if not self.bot_token:
            raise Invalid("invalid_request", "bot_token: required. @BotFather gives you one.")
        secret = self.webhook_secret or GENERATED + secrets.token_urlsafe(32)
        return super().completed(conn).model_copy(update={"webhook_secret": secret})
