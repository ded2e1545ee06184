"""The sharing page: a link that cannot be guessed."""

import hmac
import math
import secrets
import time
from collections.abc import Mapping
from typing import Any, Literal, Self

from msgspec.structs import replace
from pydantic import AwareDatetime, Field
from sqlalchemy import Connection

from channels.web.config import Visitor, WebChannel
from engine.base.ids import digest, same_secret
from engine.errors import Forbidden, NotFound, Unauthorized
from engine.usage import Quota


class Share(WebChannel):
    secret_fields = ("link_secret", "password")

    kind: Literal["share"]
    link_secret: str | None = Field(None, min_length=32, max_length=200)
    """The link follows from it. It is generated; saving `null` revokes the link and makes a new one."""
    password: str | None = Field(None, min_length=1, max_length=200)
    """Visitors must enter it first. Saving `null` removes it."""
    expires_at: AwareDatetime | None = None
    """When the link stops working, such as `2030-01-31T18:00:00+01:00`."""
    message_limit: int | None = Field(None, ge=1, le=10**9)
    """How many messages all its visitors together may send over the life of the link."""

    def completed(self, conn: Connection) -> Self:
        return super().completed(conn).model_copy(update={"link_secret": self.link_secret or secrets.token_urlsafe()})

    def details(self, name: str, base_url: str) -> dict[str, Any]:
        return {"code": self.code(name), "url": f"{base_url}/s/{self.code(name)}"}

    def code(self, name: str) -> str:
        return self._sign(f"code\n{name}")[:32]

    def has_code(self, name: str, code: str) -> bool:
        return same_secret(code, self.code(name))

    def link_quota(self, name: str) -> Quota:
        """It counts without a limit too, so that one which is set later covers the whole life of the link."""
        return Quota(f"link:{digest(self.code(name))}", self.message_limit or math.inf, None, "link_used_up")

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at.timestamp() <= time.time()

    def unlock(self, password: str) -> str:
        """Gives the token that a browser keeps in place of the password. It lasts until the password changes."""
        if self.password and not same_secret(password.strip(), self.password.strip()):
            raise Unauthorized("wrong_password", "This is not the password.")
        return self._pass

    def admit(self, name: str, token: str, headers: Mapping[str, str]) -> Visitor:
        if not self.has_code(name, headers.get("x-link-code", "")):
            raise no_such_chat()
        if self.has_expired:
            raise Forbidden("link_expired", "This link has expired.")
        if self.password and not same_secret(headers.get("x-link-pass", ""), self._pass):
            raise Unauthorized("password_required", "This link needs its password.")
        expires_at = self.expires_at.timestamp() if self.expires_at else None
        return replace(super().admit(name, token, headers), expires_at=expires_at)

    @property
    def _pass(self) -> str:
        return self._sign(f"pass\n{self.password}")

    def _sign(self, text: str) -> str:
        assert self.link_secret
        return hmac.new(self.link_secret.encode(), text.encode(), "sha256").hexdigest()


def no_such_chat() -> NotFound:
    return NotFound("no_such_chat", "There is no such chat.")
