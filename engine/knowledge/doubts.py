"""What a refresh has seen but does not believe yet, because a site's passing trouble would look the same."""

from collections.abc import Mapping

from engine.base.text import storable

DOUBT_HOURS = 6


class Doubts:
    def __init__(self, earlier: Mapping[str, float], now: float) -> None:
        self._earlier = earlier
        self._now = now
        self.since: dict[str, float] = {}
        """When each finding of this refresh was first made. One that a refresh does not repeat is forgotten."""
        self.open: dict[str, str] = {}
        """The problem to show for each finding that is not believed yet."""

    def confirm(self, url: str, finding: str) -> bool:
        """Notes the finding, and tells whether it has stood long enough to be acted on."""
        key = storable(f"{url}: {finding}")
        self.since[key] = self._earlier.get(key, self._now)
        if self._now - self.since[key] < DOUBT_HOURS * 3600:
            self.open[key] = f"{key}. This takes effect if it lasts {DOUBT_HOURS} hours, or if you refresh again."
        return key not in self.open
