"""The settings of a Slack channel."""

from typing import Literal, Self

from pydantic import field_validator
from sqlalchemy import Connection

from channels.config import Channel, Token
from engine.errors import Invalid


class SlackConfig(Channel):
    secret_fields = ("bot_token", "signing_secret", "app_token")

    kind: Literal["slack"]
    bot_token: Token | None = None
    """The Bot User OAuth Token (xoxb-...), from the app's page Install App."""
    signing_secret: Token | None = None
    """For the Events API, which needs a public URL: the Signing Secret, from Basic Information."""
    app_token: Token | None = None
    """For Socket Mode, which needs none: an app-level token (xapp-...) with the scope connections:write."""
    api_url: str = "https://slack.com"
    """The server's root."""
    direct_threads: bool = False
    """Whether each direct message starts a thread, and with it a session, as a mention in a channel does."""

    @field_validator("api_url")
    @classmethod
    def _root(cls, url: str) -> str:
        return url.strip().rstrip("/").removesuffix("/api")

    @property
    def endpoint(self) -> str:
        return self.api_url

    def completed(self, conn: Connection) -> Self:
        if not self.bot_token or self.bot_token.startswith(("xapp-", "xoxp-")):
            raise Invalid("invalid_request", "bot_token: must be the Bot User OAuth Token, which begins with xoxb-")
        if self.app_token and self.app_token.startswith("xox"):
            raise Invalid("invalid_request", "app_token: must be an app-level token, which begins with xapp-")
        if not (self.signing_secret or self.app_token):
            raise Invalid("invalid_request", "Give signing_secret for the Events API, or app_token for Socket Mode.")
        return super().completed(conn)
