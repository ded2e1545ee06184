"""An agent's revision stands for all that a publish would freeze.

Its last six digits count the saves of the draft. The digits before them come from the fingerprint, so they follow
the profiles, HTTP tools and private skills too, whoever saves those and however. A save of the draft can overwrite
none of those, and so looks only at the count.
"""

from engine.agents.snapshots import Body
from engine.errors import Conflict

_SAVES = 10**6


def of(saves: int, body: Body) -> int:
    """It stays below 2**53, so that JavaScript reads it exactly."""
    return saves + (int(body.fingerprint()[:8], 16) * _SAVES if body.uses else 0)


def has_same_draft(saves: int, seen: int) -> bool:
    """Both are 0 for an agent that does not exist."""
    return (seen - saves) % _SAVES == 0 and bool(seen) == bool(saves)


def outdated(saves: int, revision: int, seen: int) -> Conflict:
    what = "a profile, HTTP tool or private skill of the draft" if has_same_draft(saves, seen) else "the draft"
    return Conflict("draft_changed", f"Someone else has saved {what} meanwhile.", revision=revision)
