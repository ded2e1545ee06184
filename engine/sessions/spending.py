"""Counts what a turn has spent, in the figures and the budget, also where the turn was cut off."""

from time import time

from sqlalchemy import Connection

from engine.base.text import tokens
from engine.messages import entry_tokens, unanswered_calls
from engine.models import Profile, Tokens
from engine.sessions import turns
from engine.sessions.locked import Locked
from engine.sessions.work import Session, Work
from engine.store import resources
from engine.usage import Progress, budgets, counters


def count(locked: Locked, work: Work, spent: Progress, counts: dict[str, int]) -> None:
    _count(locked.conn, locked.session, work.snapshot.version, locked.now, spent, counts)


def count_unrecorded(conn: Connection, work: Work) -> None:
    """For a turn that has lost its lock. Whoever has taken it knows only what the turn's row says."""
    _count(conn, work.session, work.snapshot.version, time(), work.progress.spent_since(work.recorded), {})


def count_lost_request(locked: Locked, work: Work) -> None:
    """After a crash. A turn without an open tool call was most likely waiting for its model, so that is estimated."""
    name, frozen = next(iter(work.snapshot.body.profiles.items()))
    if frozen.base_url and not unanswered_calls(work.history):
        context = turns.entries_after(locked, locked.session.cursor) if work.snapshot.body.remembers else work.history
        prompt = tokens(work.snapshot.draft.persona) + sum(map(entry_tokens, context))
        profile, spent = frozen.at_prices_of(resources.without_secrets(locked.conn, Profile, name)), Progress()
        spent.spend(profile, Tokens(min(prompt, profile.input_tokens)), reported=False)
        count(locked, work, spent, {})


def _count(
    conn: Connection, session: Session, version: int | None, now: float, spent: Progress, counts: dict[str, int]
) -> None:
    counters.count_turn(conn, session, version, now, spent, counts)
    if session.budget:
        budgets.spend(conn, session.budget, now, spent.tokens)
