"""A platform's own record of a conversation, and which of its messages we have missed."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from engine.messages import Inbound, Signal
from engine.sessions.catch_ups import Standing

GATHER_SECONDS = 0.5


@dataclass(frozen=True)
class Reply:
    """A message of the bot."""

    marker: str

    @property
    def outgoing_id(self) -> str:
        return self.marker.rpartition("-")[0]


Said = Inbound | Signal | Reply
"""The contact's message or command, a person's answer as a takeover, or a message of the bot."""


@dataclass(frozen=True)
class Record:
    key: str
    said: Sequence[Said]
    """Oldest first. It may hold what was delivered before."""
    owner: Signal | None = None
    """On a platform with a staff of its own: a takeover if they have the conversation now, and else a handback."""

    @property
    def dedupes(self) -> list[str]:
        return [item.dedupe for item in self.said if not isinstance(item, Reply) and item.dedupe]

    @property
    def outgoing_ids(self) -> set[str]:
        return {item.outgoing_id for item in self.said if isinstance(item, Reply)}


Reading = Callable[[], Awaitable[Sequence[Record]]]
"""Fetches one conversation, which may hold several sessions."""


def news(record: Record, standing: Standing, *, is_behind: bool) -> list[Inbound | Signal]:
    """What a person has answered becomes history. The rest becomes one turn, if the bot owns the conversation.

    A record that `is_behind` our session hands nothing back, since it may not show a handoff yet.
    """

    def unseen(said: Sequence[Said]) -> list[Inbound | Signal]:
        return [item for item in said if not isinstance(item, Reply) and item.dedupe not in standing.seen]

    settled = _after_last(record.said, lambda item: _is_gone(item, standing))
    said = record.said[settled:]
    answered = _after_last(said, lambda item: isinstance(item, Signal) and item.action == "takeover")
    history, waiting = unseen(said[:answered]), unseen(said[answered:])
    if settled and not (standing.session or waiting or any(isinstance(item, Inbound) for item in history)):
        return []
    if len(waiting) > 1:
        waiting = [_gathered(item) for item in waiting]
    if history and isinstance(answer := said[answered - 1], Signal):
        history.insert(0, replace(answer, dedupe=f"{history[0].dedupe}:before", text=None))
    with_staff = bool(standing.session and standing.session.transferred)
    if owner := record.owner:
        is_change = not with_staff if owner.action == "takeover" else with_staff and not is_behind
        if history or is_change:
            return [*history, owner, *waiting]
    return [*history, *waiting]


def _is_gone(item: Said, standing: Standing) -> bool:
    """Whether the item was erased, or is the bot's answer in a session that we no longer hold as it was then."""
    if isinstance(item, Reply):
        is_notice = item.marker.startswith("msg_")  # An alert, for one, answers nothing.
        return not is_notice and item.outgoing_id not in standing.sent
    return item.dedupe in standing.erased


def _gathered(item: Inbound | Signal) -> Inbound | Signal:
    return replace(item, quiet_seconds=max(item.quiet_seconds, GATHER_SECONDS)) if isinstance(item, Inbound) else item


def _after_last(said: Sequence[Said], matches: Callable[[Said], bool]) -> int:
    return max((place + 1 for place, item in enumerate(said) if matches(item)), default=0)
