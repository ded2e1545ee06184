"""Keeps secrets out of logs, stored errors and prompts, even where a library or a server repeats them."""

import re
import threading
from collections.abc import Mapping
from urllib.parse import quote

_SECRET_NAME = re.compile("auth|key|token|secret|password|cookie|credential", re.IGNORECASE)
_known: frozenset[str] = frozenset()
_adding = threading.Lock()  # The store's threads open secrets too.


def remember(secrets: Mapping[str, object]) -> None:
    """Note the credentials among `secrets`. A stored header such as `Accept` is not one."""
    global _known
    for name, value in secrets.items():
        if isinstance(value, Mapping):
            remember(value)
        elif isinstance(value, str) and value not in _known and _SECRET_NAME.search(name):
            without_scheme = value.rpartition(" ")[2]
            with _adding:
                _known |= {value, without_scheme, quote(without_scheme), quote(without_scheme, safe="")}


def redact(text: str, shortest: int = 6) -> str:
    """Values under `shortest` characters stay, since they would be found in ordinary words."""
    found = [secret for secret in _known if len(secret) >= shortest and secret in text]
    for secret in sorted(found, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
