"""The website widget, for anonymous visitors and for those whom the site vouches for."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from html import escape
from typing import Annotated, Any, Literal

from msgspec.structs import replace
from pydantic import AfterValidator, Field
from yarl import URL

from channels.web.config import Look, Position, Visitor, WebChannel
from engine.base.ids import digest
from engine.contacts.attributes import Signed
from engine.errors import Unauthorized
from engine.sessions import seen

CLOCK_SKEW_SECONDS = 30


def _origin(typed: str) -> str:
    """The origin as a browser writes it: in lower case and ASCII, without a default port or a slash."""
    scheme, _, rest = typed.strip().lower().partition("://")
    wildcard = "*." if rest.startswith("*.") else ""
    url = URL(f"{scheme}://{rest.removeprefix('*.')}") if scheme in ("http", "https") else URL()
    if not re.fullmatch(r"[a-z0-9_.-]+", url.raw_host or "") or url.path_qs != "/" or url.user:
        raise ValueError(
            "must begin with https:// or http:// and have no path, "
            "such as https://shop.example, https://*.shop.example or http://localhost:3000"
        )
    return f"{scheme}://{wildcard}{url.host_port_subcomponent}"


class Widget(WebChannel):
    secret_fields = ("identity_secret",)

    kind: Literal["widget"]
    allowed_origins: list[Annotated[str, AfterValidator(_origin)]] = Field(min_length=1, max_length=50)
    """The sites that may show it, such as `https://shop.example` or `https://*.shop.example`."""
    position: Position = "right"
    """The side of the page on which the bubble sits."""
    identity_secret: str | None = Field(None, min_length=32, max_length=200)
    """What the site's server signs identities with. Without it, every visitor is anonymous."""

    def details(self, name: str, base_url: str) -> dict[str, Any]:
        return {"snippet": f'<script src="{escape(base_url)}/widget.js" data-channel="{name}" defer></script>'}

    def look(self, demanded: str | None, wished: Sequence[str | None], of_notices: Collection[str]) -> Look:
        return replace(super().look(demanded, wished, of_notices), position=self.position)

    def allows(self, origin: str) -> bool:
        return any(fnmatchcase(origin, allowed) for allowed in self.allowed_origins)

    def admit(self, name: str, token: str, headers: Mapping[str, str]) -> Visitor:
        return self._identify(token) if "." in token else super().admit(name, token, headers)

    def _identify(self, token: str) -> Visitor:
        import jwt

        if not self.identity_secret:
            raise _refused("the channel has no identity_secret")
        options: Any = {"require": ["sub", "exp"], "verify_sub": False, "verify_aud": False}
        try:
            claims = jwt.decode(token, self.identity_secret, ["HS256"], options, leeway=CLOCK_SKEW_SECONDS)
        except jwt.PyJWTError as error:
            raise _refused(str(error)) from None
        user, name = claims["sub"], claims.get("name")
        user = str(user) if type(user) is int else user
        if not (isinstance(user, str) and 0 < len(user) <= 200 and user.isprintable()):
            raise _refused("sub must have 1 to 200 printable characters")
        if not isinstance(attributes := claims.get("attributes") or {}, dict):
            raise _refused("attributes must be an object")
        issued_at = max(int(claims["iat"]), 0) if "iat" in claims else None
        expires_at = min(int(claims["exp"]), 2**40) + CLOCK_SKEW_SECONDS
        signed = Signed(attributes, digest(token), issued_at, expires_at) if attributes else None
        return Visitor(seen.SIGNED_IN + user, user, name[:200] if isinstance(name, str) else None, signed, expires_at)


def _refused(cause: str) -> Unauthorized:
    return Unauthorized("identity_refused", f"The identity was refused: {cause}.")
