"""What every model protocol takes and gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from engine.messages import CutBy, Entry

Kind = Literal["passing", "empty", "final", "invalid", "rejected", "overflow", "cut", "roles"]
"""Why a request failed.

- passing: it is worth a retry.
- empty: the model answered with nothing.
- final: it is not worth a retry.
- invalid: it was refused for something in the request.
- rejected: it was refused by a content filter.
- overflow: it was refused as too long.
- cut: the model answered from only a part of the prompt.
- roles: it was refused for its order of roles.
"""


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
    """Gives ever shorter prompts that can take this one's place."""
    is_refitted: bool = False
    """This prompt follows one that was too long. If it is too long as well, the shorter ones are tried."""
    excerpt: str = ""
    """The best of what was looked up for the prompt, which the rehearsal profile repeats."""
    cache_key: str = ""
    """The same for all prompts that grow out of one another. Without it, the prompt is not worth caching."""


class Tokens(NamedTuple):
    """What one request has used."""

    prompt: int
    """All of the prompt, whatever the cache did with it."""
    completion: int = 0
    cache_read: int = 0
    cache_written: int = 0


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
        self.usage: Tokens | None = None
        """As the server has reported it."""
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
