"""A channel's settings. They take effect at once."""

import importlib
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, Self, cast, get_args

from pydantic import Field, StringConstraints
from sqlalchemy import Connection

from channels.contract import Adapter, Host
from engine.agents import stored_agents
from engine.base import plugins
from engine.base.config import Name, worded
from engine.base.units import DAY, MEGABYTE
from engine.errors import Invalid
from engine.messages import Origin
from engine.store import Resource, Vault
from engine.usage import Quota

Token = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True,
        pattern=worded(r"^[!-~]*$", "must have only printable ASCII characters without spaces"),
        max_length=1000,
    ),
]
"""A platform's credential, as people paste it."""


class Channel(Resource):
    """A platform's folder lists its subclasses in `CHANNELS`, and imports its SDK only in `adapter`."""

    resource_kind = "channel"

    kind: str
    agent: Name
    messages_per_minute: int = Field(30, ge=1, le=1_000_000)
    """How many messages one contact may send."""
    daily_tokens: int = Field(5_000_000, ge=1, le=10**12)
    """The channel's budget. A day ends at midnight UTC."""
    contact_upload_megabytes_per_day: int = Field(250, ge=1, le=10**6)
    """How much one contact may send in files, for 24 hours from their first."""
    upload_megabytes_per_day: int = Field(2000, ge=1, le=10**6)
    """The same, for all contacts together."""
    previews: bool = True
    """Whether the contact sees typing, and the reply as it is written."""

    @classmethod
    def parse(cls, values: Any) -> Self:
        kind = values.get("kind")
        model: Any = kinds().get(kind) if isinstance(kind, str) else None
        if model is None:
            raise Invalid("invalid_request", f"kind: must be one of {', '.join(kinds())}")
        return cast(Self, super(Channel, model).parse(values))

    def completed(self, conn: Connection) -> Self:
        stored_agents.require(conn, self.agent)
        return self

    def origin(self, name: str) -> Origin:
        return Origin(
            self.agent,
            name,
            messages_per_minute=self.messages_per_minute,
            daily_tokens=self.daily_tokens,
            budget=f"channel:{name}",
            platform=self.kind,
        )

    def upload_quotas(self, name: str, vault: Vault, contact: str) -> list[Quota]:
        """The quotas that an upload counts towards.

        A contact is counted under a keyed hash, which does not name them.
        """
        who = vault.derive_lasting(f"contact {contact}")[:32]
        limits = {
            f"uploads:{name}": self.upload_megabytes_per_day,
            f"uploads:{name}:{who}": self.contact_upload_megabytes_per_day,
        }
        return [Quota(each, limit * MEGABYTE, DAY, "too_many_uploads") for each, limit in limits.items()]

    def details(self, name: str, base_url: str) -> dict[str, Any]:
        """What the operator needs to put the channel to use, such as its link."""
        return {}

    def shown_once(self, webhook_url: str) -> dict[str, str]:
        """What the operator must paste into the platform, for the answer to the save that generated it."""
        return {}

    def load_adapter(self) -> None:
        """Import the platform's adapter. Call it in a thread, since importing an SDK would hold up the event loop."""
        folder = type(self).__module__.split(".")[:2]
        with suppress(ModuleNotFoundError):  # A platform without an SDK may have no such module.
            importlib.import_module(".".join([*folder, "adapter"]))

    def adapter(self, host: Host) -> Adapter[Any]:
        raise NotImplementedError


class ChannelState(Resource):
    """What an adapter keeps for itself, under its channel's name."""

    resource_kind = "channel state"
    secret_fields = ("state",)

    url: str
    state: dict[str, Any] | None = None

    @property
    def endpoint(self) -> str:
        return self.url


@cache
def kinds() -> dict[str, type[Channel]]:
    found: dict[str, type[Channel]] = {}
    for platform in plugins.modules("channels", folders_only=True):
        for model in getattr(platform, "CHANNELS", ()):
            found |= dict.fromkeys(get_args(model.model_fields["kind"].annotation), model)
    return found
