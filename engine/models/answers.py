"""What every model protocol takes and gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from engine.messages import CutBy, Entry

Kind = Literal["passing", "empty", "final", "invalid", "rejected", "overflow", "cut", "roles"]
"""Worth a retry; answered with nothing; not worth a retry; refused for something in the request, or by a content
filter; refused as too long; answered from only a part of the prompt; refused for its order of roles."""


class ModelError(Exception):
    def __init__(self, kind: Kind, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.wait = wait
        """The pause that the provider asks for, in seconds. It is 0 for a rate limit that names none."""


@dataclass(slots=True)
class Prompt:
    system: str
    entries: list[Entry]
    tools: list[dict[str, Any]]
    """Each with a name, a description and parameters."""
    tokens: int
    shorter: Callable[[], Iterable["Prompt"]] = tuple
    """Ever shorter ones that can take its place."""
    is_refitted: bool = False
    """It follows one that was too long, so if it is too long as well, the shorter ones are tried."""
    excerpt: str = ""
    """The best of what was looked up for it, which the rehearsal profile repeats."""


def _ignore(*_: object) -> None:
    pass


class Answer:
    """One step's text as it arrives."""

    def __init__(self, show: Callable[[str], None] = _ignore, take_back: Callable[[], None] = _ignore) -> None:
        self._show = show
        self._take_back = take_back
        self._pieces: list[str] = []
        self.accepted = False
        """The server has taken the request, and so may charge for it."""
        self.usage: tuple[int, int] | None = None
        """Prompt and completion tokens, if the server reported them."""
        self.cut_by: CutBy | None = None

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def write(self, text: str) -> None:
        if text := text if self._pieces else text.lstrip():
            self._pieces.append(text)
            self._show(text)

    def discard(self) -> None:
        if self._pieces:
            self._pieces.clear()
            self._take_back()
