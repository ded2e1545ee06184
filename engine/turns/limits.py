"""Which of the agent's limits a turn has reached, in the words that its ending gives as the cause."""

from engine.sessions import Work
from engine.turns.lease import Lease


def forbidding_step(work: Work, lease: Lease) -> str | None:
    limits = work.snapshot.draft.limits
    if work.progress.steps >= limits.steps:
        return f"{limits.steps} steps"
    if work.progress.tool_errors >= limits.tool_errors:
        return f"{limits.tool_errors} tool errors in a row"
    return f"{limits.seconds:g} seconds" if lease.out_of_time else None


def forbidding_call(work: Work, lease: Lease) -> str | None:
    limits = work.snapshot.draft.limits
    if work.progress.tool_calls >= limits.tool_calls:
        return f"{limits.tool_calls} tool calls"
    return forbidding_step(work, lease) if work.progress.tool_errors >= limits.tool_errors else None
