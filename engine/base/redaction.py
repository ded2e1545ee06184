"""Keeps secrets out of logs, stored errors and prompts, even where a library or a server repeats them."""

import re
import threading
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from urllib.parse import quote

acting_for: ContextVar[str | None] = ContextVar("acting_for", default=None)
"""The account of the current request or chat turn, or "" for an agent's turn.

Only its secrets and the organisation's are then looked for. Otherwise anyone could blank a phrase for all the others
by saving it as their key.
"""

_SECRET_NAME = re.compile("auth|key|token(?!_url)|secret|password|cookie|credential", re.IGNORECASE)
_CREDENTIAL_FIELD = re.compile(
    r"((^|api|access|private|secret).?key|token|secret|password|auth|authorization|cookie|credentials?)$", re.IGNORECASE
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?=.*[A-Za-z0-9]{12})[\w+=-]{20,}", re.ASCII)
_ID_NAME = re.compile("[-_]id$", re.IGNORECASE)
_known: dict[str, frozenset[str]] = {}
"""The known secrets by their owner, which is "" for the organisation."""
_adding = threading.Lock()  # The store's threads open secrets too.


def remember(secrets: Mapping[str, object], owner: str = "", within: str = "") -> None:
    """Note the credentials among `secrets`. A stored header such as `Accept` is not one."""
    for name, value in secrets.items():
        if isinstance(value, Mapping):
            remember(value, owner, name)
        elif isinstance(value, str) and value not in _known.get(owner, ()) and _is_credential(within, name, value):
            with _adding:
                _known[owner] = _known.get(owner, frozenset()) | _forms(value)


def _is_credential(within: str, name: str, value: str) -> bool:
    """An API may call its key anything, such as `appid`. A tenant's id looks as random, but stands in links."""
    if _SECRET_NAME.search(name):
        return True
    return within in ("headers", "query") and not _ID_NAME.search(name) and bool(_RANDOM.fullmatch(value))


def forget(token: str) -> None:
    """For the organisation's short-lived tokens, which would otherwise pile up and slow every redaction."""
    with _adding:
        _known[""] = _known.get("", frozenset()) - _forms(token)


def redact(text: str, shortest: int = 6) -> str:
    """Values under `shortest` characters stay, since they would be found in ordinary words."""
    account = acting_for.get()
    return _blanked(text, list(_known) if account is None else {"", account}, shortest)


def redact_fields(value: object, public: str, name: str = "") -> object:
    """A JSON value without known secrets, and without any text that is named like one unless `public` has it."""
    if isinstance(value, dict):
        return {key: redact_fields(each, public, key) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_fields(each, public, name) for each in value]
    if not isinstance(value, str) or value in public:
        return value
    return "[secret]" if _CREDENTIAL_FIELD.search(name) else redact(value)


def redact_all(text: str) -> str:
    """Redact the secrets of all owners, for the log, which holds everyone's work."""
    return _blanked(text, list(_known), 6)


def _forms(secret: str) -> set[str]:
    without_scheme = secret.rpartition(" ")[2]
    return {secret, without_scheme, quote(without_scheme), quote(without_scheme, safe="")}


def _blanked(text: str, owners: Iterable[str], shortest: int) -> str:
    return without(text, (secret for owner in owners for secret in _known.get(owner, ())), shortest)


def without(text: str, secrets: Iterable[str], shortest: int = 6) -> str:
    found = [secret for secret in secrets if len(secret) >= shortest and secret in text]
    for secret in sorted(found, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
