"""A place that hears of alerts: a chat that one of the channels' bots can write to, or a webhook."""

import base64
import binascii
import secrets
from typing import Annotated, Any, Self, get_args

from pydantic import Field, StringConstraints, field_validator, model_validator
from sqlalchemy import Connection

from channels.api.webhooks import Webhooks
from channels.config import Channel
from channels.contract import Envelope
from engine.agents import keys
from engine.base.config import Name, Url
from engine.errors import Invalid
from engine.messages import Address
from engine.sessions import alert_sessions
from engine.store import Alert, Resource, Vault, resources
from engine.store.alerts import Kind
from engine.store.resources import Precondition, Stored


class AlertTarget(Resource):
    resource_kind = "alert target"
    secret_fields = ("url", "secret")

    channel: Name | None = None
    """A Telegram or Slack channel of this installation, whose bot posts the alerts."""
    chat: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)] | None = None
    """With `channel`: Telegram's id of the chat, such as `-1001234567890`, or Slack's, such as `C0123ABCD`."""
    url: Url | None = None
    """Instead of a chat: a webhook. It is kept secret, since many hold a token. A later save may leave it out."""
    secret: str | None = Field(None, max_length=200)
    """Signs the webhook's requests: `whsec_` and base64. Generated, and shown once, if left out."""
    kinds: list[Kind] = Field(default=list(get_args(Kind)), min_length=1)
    """The alerts that it gets."""
    agents: list[Name] = Field(default_factory=list, max_length=1000)
    """Of the alerts about an agent, only those about these. By default, about all."""

    @field_validator("chat", mode="before")
    @classmethod
    def _numbers_as_text(cls, chat: Any) -> Any:
        return str(chat) if type(chat) is int else chat

    @field_validator("secret")
    @classmethod
    def _can_sign(cls, secret: str | None) -> str | None:
        try:
            if secret is None or (secret.startswith("whsec_") and len(keys.signing_key(secret)) >= 16):
                return secret
        except (binascii.Error, ValueError):
            pass
        raise ValueError("must be whsec_ followed by 16 or more bytes in base64")

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if bool(self.channel) != bool(self.chat) or (self.channel and self.url):
            raise ValueError("give either channel and chat, or url")
        return self

    @property
    def endpoint(self) -> str:
        return ""  # The URL is itself a secret, and so sealed together with the other one.

    def completed(self, conn: Connection) -> Self:
        if self.channel:
            if not resources.without_secrets(conn, Channel, self.channel):
                raise Invalid("invalid_request", f"channel: there is no channel named {self.channel!r}")
            return self.model_copy(update={"url": None, "secret": None})
        if not self.url:
            raise Invalid("invalid_request", "give either channel and chat, or url")
        return self.model_copy(
            update={"secret": self.secret or f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"}
        )

    def wants(self, alert: Alert) -> bool:
        return alert.kind in self.kinds and (not self.agents or alert.agent in (None, *self.agents))


def save(
    conn: Connection, vault: Vault, name: str, target: AlertTarget, precondition: Precondition
) -> tuple[Stored[AlertTarget], bool]:
    """Also tells whether a secret was generated. Alerts on their way to the target's former place are dropped."""
    old = resources.find(conn, vault, AlertTarget, name)
    new = resources.save(conn, vault, name, target, precondition)
    if old and any(getattr(old.value, field) != getattr(new.value, field) for field in ("channel", "chat", "url")):
        alert_sessions.forget(conn, name)
    return new, new.value.secret not in (None, target.secret, old and old.value.secret)


class AlertWebhooks(Webhooks):
    gone = "The alert target has been deleted."

    async def receiver(self, address: Address) -> tuple[str, str] | None:
        stored = await self._store.lookup(resources.find, self._vault, AlertTarget, address["to"])
        return (stored.value.url, stored.value.secret) if stored and stored.value.url and stored.value.secret else None

    def payload(self, envelope: Envelope) -> dict[str, Any]:
        """`text` is also what the incoming webhooks of Slack, Mattermost and Google Chat show."""
        return {"type": "alert", **envelope.address["alert"], "text": envelope.outgoing.text}
