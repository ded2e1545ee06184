"""How one attempt to send one part went."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Sent:
    pass


@dataclass(frozen=True)
class Retry:
    """The attempt failed, and a later one may work."""

    reason: str
    after: float | None = None
    """The platform's own wait, in seconds."""
    maybe_sent: bool = False
    """Set for a server error, after which the part may have arrived all the same."""
    address: dict[str, Any] | None = None
    """Where the chat has moved to."""


@dataclass(frozen=True)
class Unknown:
    """The attempt broke off or timed out after the request had left."""

    reason: str


@dataclass(frozen=True)
class Rejected:
    """Sending the same again would not help."""

    reason: str
    by_credentials: bool = False
    """The fault lies with the channel, as with a revoked token. Saving the channel anew tries it again."""


Outcome = Sent | Retry | Unknown | Rejected
