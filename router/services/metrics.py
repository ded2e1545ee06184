"""Counts what this process commits. It is plain addition; `router.metrics` turns it into Prometheus's format."""

from bisect import bisect_left
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from engine.messages import Failure, Reply
from engine.sessions.work import Change
from router.services import Service

if TYPE_CHECKING:
    from router.application import Application

BOUNDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Durations:
    def __init__(self) -> None:
        self.counts = [0] * (len(BOUNDS) + 1)
        self.total = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.total += seconds


class Metrics(Service):
    """Each key begins with the agent's name, which is empty for hosted chats."""

    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self.messages = Counter[tuple[str, str, str]]()
        self.turns = Counter[tuple[str, str]]()
        self.tokens = Counter[tuple[str, str]]()
        self.tool_calls = Counter[tuple[str]]()
        self.turn_seconds = defaultdict[str, Durations](Durations)
        self.first_token_seconds = defaultdict[str, Durations](Durations)
        self.engine.observers.append(self._count)

    def _count(self, change: Change) -> None:
        session = change.session
        agent = session.agent or ""
        if change.receipt:
            self.messages[agent, session.channel, "duplicate" if change.duplicate else change.receipt.status] += 1
        if not change.ended:
            return
        for event in change.events:
            if isinstance(event.data, Reply):
                self.turns[agent, event.data.ending] += 1
            elif isinstance(event.data, Failure):
                self.turns[agent, event.data.code] += 1
        for fence in (session.fence, session.fence - 1):  # The next turn may have begun with the same commit.
            running = self.engine.runner.held.get((session.id, fence))
            if running and (work := running[0].work).reply_id == change.ended:
                progress = work.progress
                self.tokens[agent, "prompt"] += progress.prompt_tokens
                self.tokens[agent, "completion"] += progress.completion_tokens
                self.tool_calls[agent,] += progress.tool_calls
                self.turn_seconds[agent].add(progress.seconds)
                if progress.first_token_ms is not None:
                    self.first_token_seconds[agent].add(progress.first_token_ms / 1000)
                return


SERVICE = Metrics
