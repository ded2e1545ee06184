"""A review is what a person reads before a publish, a rollback or a copy to the draft, and then agrees to."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from engine.agents.differences import Difference
from engine.agents.snapshots import Body
from engine.base.ids import digest
from engine.errors import Conflict


class Review(Struct):
    id: str
    """Send it back as `review`, and the step is refused unless it still does exactly this."""
    compared_with: int | None
    """The version that `changes` start from. Null if there is none, and for a copy, where they start from the draft."""
    changes: list[Difference]
    problems: list[str]
    """What would refuse the step."""
    notices: list[str]
    """What else the step does, such as ending a canary."""
    left_out: list[Difference]
    """For a copy: what the organisation has changed since that version, and the copy does not bring back."""

    @classmethod
    def of(
        cls,
        result: Body,
        compared_with: int | None,
        changes: Sequence[Difference],
        problems: Sequence[str] = (),
        notices: Sequence[str | None] = (),
        left_out: Sequence[Difference] = (),
    ) -> "Review":
        """`result` is what the step would freeze. The changes show long files only in part, so the id covers both."""
        told = [notice for notice in notices if notice]
        seen = msgspec.json.encode([result.fingerprint(), compared_with, changes, told], order="sorted")
        return cls(digest(seen)[:16], compared_with, list(changes), list(problems), told, list(left_out))

    def require(self, reviewed: str) -> None:
        if reviewed != self.id:
            message = "Nothing was done, because the changes are no longer those that were reviewed. Read them again."
            raise Conflict("review_outdated", message)
