"""Catching up on a conversation from the platform's own record of it. The inbox drops what it has seen."""

from collections.abc import Sequence

from msgspec.structs import replace

from engine.messages import Inbound, Signal

GATHER_SECONDS = 0.5

Said = Inbound | Signal | None
"""The contact's message, a person's answer as a takeover, or None for a message of the bot."""


def catch_up(record: Sequence[Said], owner: Signal, *, known: bool) -> list[Inbound | Signal]:
    """What a person has answered becomes history. The rest becomes one turn, if `owner` is a handback.

    Without a `known` session the inbox has seen nothing, though the bot may have answered in one since deleted.
    """
    if not known:
        record = record[_after_last(record, type(None)) :]
    answered = _after_last(record, Signal)
    history = [item for item in record[:answered] if item]
    waiting = [item for item in record[answered:] if isinstance(item, Inbound)]
    if len(waiting) > 1:
        waiting = [replace(item, quiet_seconds=max(item.quiet_seconds, GATHER_SECONDS)) for item in waiting]
    return [*as_history(history), owner, *waiting]


def as_history(said: Sequence[Inbound | Signal]) -> list[Inbound | Signal]:
    """For messages that end in a person's answer: take over first, once for each answer, so that no turn starts."""
    if not said or not isinstance(answer := said[-1], Signal):
        return list(said)
    return [replace(answer, dedupe=f"{answer.dedupe}:before", text=None), *said]


def _after_last(record: Sequence[Said], kind: type) -> int:
    return max((place + 1 for place, item in enumerate(record) if isinstance(item, kind)), default=0)
