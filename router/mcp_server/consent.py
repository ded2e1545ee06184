"""A client's request for access, on its way through the browser to the account that decides on it."""

import base64
import time
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec
from cryptography.exceptions import InvalidTag

from engine.errors import Invalid
from engine.store import Vault

SECONDS = 1800
_BINDING = "OAuth request"


class ConsentRequest(msgspec.Struct):
    """A client's request travels sealed in the URL and is not stored, so that strangers cannot fill the database."""

    client_id: str
    client_name: str
    scopes: list[str]
    state: str | None
    request: dict[str, Any]
    """What the exchange of the code is checked against."""
    asked_at: float

    def seal(self, vault: Vault) -> str:
        return base64.urlsafe_b64encode(vault.seal({"asking": self}, _BINDING)).decode().rstrip("=")

    @classmethod
    def unseal(cls, vault: Vault, sealed: str) -> "ConsentRequest":
        try:
            asking = msgspec.convert(vault.unseal(base64.urlsafe_b64decode(sealed + "=="), _BINDING)["asking"], cls)
        except (InvalidTag, ValueError):
            raise expired() from None
        if asking.asked_at + SECONDS < time.time():
            raise expired()
        return asking

    @property
    def destination(self) -> str:
        """Where the answer goes. Unlike the name, the client cannot make this up."""
        url = urlsplit(self.request["redirect_uri"])
        return str(url.hostname if url.scheme in ("http", "https") else f"{url.scheme}://")

    def answer(self, **values: str) -> str:
        uri: str = self.request["redirect_uri"]
        query = urlencode(values if self.state is None else {**values, "state": self.state})
        return f"{uri}{'&' if '?' in uri else '?'}{query}"


def expired() -> Invalid:
    return Invalid("request_expired", "This request is no longer valid. Connect again from the app that sent you.")
