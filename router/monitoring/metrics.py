"""Counts what this process commits, by plain addition. `prometheus` gives the counts their format."""

from bisect import bisect_left
from collections import Counter, defaultdict

from engine.messages import Failure, Reply
from engine.sessions import Change

BOUNDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Durations:
    def __init__(self) -> None:
        self.counts = [0] * (len(BOUNDS) + 1)
        self.total = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.total += seconds


class Metrics:
    """Each key begins with the agent's name, which is empty for hosted chats."""

    def __init__(self) -> None:
        self.messages = Counter[tuple[str, str, str]]()
        self.turns = Counter[tuple[str, str]]()
        self.tokens = Counter[tuple[str, str]]()
        self.tool_calls = Counter[tuple[str]]()
        self.turn_seconds = defaultdict[str, Durations](Durations)
        self.first_token_seconds = defaultdict[str, Durations](Durations)

    def count(self, change: Change) -> None:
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
        if spent := change.spent:
            self.tokens[agent, "prompt"] += spent.prompt_tokens
            self.tokens[agent, "completion"] += spent.completion_tokens
            self.tool_calls[agent,] += spent.tool_calls
            self.turn_seconds[agent].add(spent.seconds)
            if spent.first_token_ms is not None:
                self.first_token_seconds[agent].add(spent.first_token_ms / 1000)
