"""Prompts: what begins a turn when no contact wrote. One passes the same inbox, lock and budgets as a message."""

from collections.abc import Callable, Iterable, Sequence

from sqlalchemy import Connection

from engine.base.ids import new_id
from engine.errors import Conflict, Problem
from engine.messages import Circumstances, Cue, Entry, Message, Origin, Receipt, Status
from engine.sessions import refusals, turns
from engine.sessions.locked import Locked, Open
from engine.sessions.work import Session

OriginOf = Callable[[Connection, Session], Origin | None]
"""Gives the session's channel as it is today, with its limits. None if that is gone."""


def obstacle(locked: Locked, origin: Origin | None) -> Problem | None:
    """Why no turn can take a prompt. One that waits behind a running turn is paid for like a message that waits."""
    if locked.session.with_staff:
        return Conflict("with_staff", "The staff have this session.")
    if locked.session.reply_id:
        return None
    if not origin:
        return Conflict("channel_gone", "The session's channel has been deleted, or serves another agent.")
    if not locked.snapshot():
        return Conflict("agent_not_published", "The agent has not been published yet.")
    return refusals.budget_spent(locked, origin)


def give(locked: Locked, text: str, cue: Cue | None = None) -> None:
    """Store a prompt for which there is no `obstacle`. It wins the lock and starts a turn, or it waits."""
    session, snapshot = locked.session, locked.snapshot()
    assert snapshot
    reply_id = None if session.reply_id else new_id("rep")
    status: Status = "running" if reply_id else "queued"
    version, circumstances = snapshot.version if reply_id else None, Circumstances(locked.now)
    prompt = Open(0, new_id("msg"), status, text, None, None, session.address, circumstances, cue, "prompt")
    columns = {"address": prompt.address, "circumstances": circumstances, "cue": cue, "status": status}
    prompt.seq = locked.add_message(prompt.id, "prompt", text, reply_id=reply_id, version=version, **columns)
    locked.emit("prompt", Message(prompt.id, "prompt", text, locked.now), prompt.seq)
    locked.emit("receipt", Receipt(prompt.id, status, reply_id, version))
    if reply_id:
        turns.begin(locked, snapshot, reply_id, prompt)
    else:
        session.waiting += 1


def note(locked: Locked, text: str, cue: Cue | None = None) -> None:
    """Put news into the history without a turn. None may be running, since its calls must be followed by results."""
    locked.add_entry(Entry("prompt", text, cue=cue))


def notices_for(news: Iterable[Open | Entry], *, agent_has_told: bool) -> list[str]:
    """The notices that tell the contact what these prompts and results hold. Of an action, only the last counts."""
    cues = {each.cue.action or each.cue: each.cue for each in news if each.cue}.values()
    return list(dict.fromkeys(cue.notice for cue in cues if cue.notice and (cue.always_notify or not agent_has_told)))


def notices_suffice(given: Sequence[Open | Entry]) -> bool:
    """Whether a turn was given only outcomes and the presses that led to them, so that notices answer all of it."""
    cues = [each.cue or Cue() for each in given]
    return any(cue.notice for cue in cues) and all(cue.notice or cue.awaits_outcome for cue in cues)
