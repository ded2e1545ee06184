"""Bounds the event streams that the visitors at one address hold open in this process."""

from collections.abc import Callable

from engine.errors import TooMany


class Streams:
    def __init__(self) -> None:
        self._open: dict[str, set[object]] = {}

    def admit(self, place: str, most: int) -> Callable[[], None]:
        """Count a new stream. Gives a function that counts it as closed, and may be called more than once."""
        if len(self._open.get(place, ())) >= most:
            raise TooMany("too_many_streams", f"This address has {most} chats open already.", retry_after=10)
        self._open.setdefault(place, set()).add(stream := object())

        def leave() -> None:
            self._open.get(place, set()).discard(stream)
            if not self._open.get(place):
                self._open.pop(place, None)

        return leave
