"""The limits on attempts. An attempt is counted before its call, and given back if it succeeds."""

import re
import unicodedata

from engine.agents import Verifier
from engine.base.ids import digest
from engine.messages import built_in_channels
from engine.sessions import Session
from engine.usage import Quota

SECONDS = 3600

_REFUSAL = "There have been too many attempts at verification. The next is possible in {minutes} minutes."


def limits(session: Session, source: str, tool: str, verifier: Verifier, claim: str) -> list[Quota]:
    """They outlive the session, so their names hold only digests. A replay counts towards none."""
    if session.channel == built_in_channels.REPLAY:
        return []
    counted = {
        "all": verifier.attempts_in_all,
        f"claim {_plain(claim)}": verifier.attempts,
        f"contact {session.channel} {session.user_id or session.id}": verifier.attempts,
    }
    its = f"{session.agent}\n{source}\n{tool}"
    names = {f"verification:{digest(its + whose)[:32]}": most for whose, most in counted.items()}
    return [Quota(name, most, SECONDS, "too_many_attempts", _REFUSAL) for name, most in names.items()]


def _plain(claim: str) -> str:
    """The same for spellings that a shop may take for one: capitals, spacing, leading zeros and an address's +tag."""
    local, at, domain = unicodedata.normalize("NFKD", claim).casefold().partition("@")
    return re.sub(r"[\W_]", "", (local.partition("+")[0] if at else local) + domain).lstrip("0")
