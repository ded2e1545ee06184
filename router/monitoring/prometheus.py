"""The process's counts and its present state, in Prometheus's text format."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any

from prometheus_client import PROCESS_COLLECTOR, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from engine.engine import Engine
from engine.errors import Unavailable
from engine.sessions import outbox
from router.monitoring.metrics import BOUNDS, Durations, Metrics

DATABASE_SECONDS = 3


class _Scrape(list[Metric]):
    def collect(self) -> list[Metric]:
        return self


async def scrape(engine: Engine, metrics: Metrics) -> bytes:
    unsent = None
    with suppress(Unavailable, TimeoutError):
        unsent = await asyncio.wait_for(engine.store.read(outbox.backlog), DATABASE_SECONDS)
    return generate_latest(_Scrape([*_counts(metrics), *_state(engine, unsent), *PROCESS_COLLECTOR.collect()]))


def _counts(counted: Metrics) -> Iterator[Metric]:
    yield _counter("messages", "Inbound messages, by their first status.", counted.messages, "channel", "status")
    yield _counter("turns", "Turns that have ended with a reply or an error.", counted.turns, "outcome")
    yield _counter("tokens", "Tokens that the models reported for ended turns.", counted.tokens, "kind")
    yield _counter("tool_calls", "Tool calls of ended turns.", counted.tool_calls)
    yield _histogram("turn_seconds", "From the start of a turn to its end.", counted.turn_seconds)
    yield _histogram("first_token_seconds", "From the start of a turn to its first text.", counted.first_token_seconds)


def _state(engine: Engine, unsent: outbox.Backlog | None) -> Iterator[Metric]:
    slots = engine.runner.slots
    for name, meaning, value in [
        ("turns_running", "Turns that run in this process.", slots.running),
        ("turns_waiting", "Turns that wait for a place under max_turns.", len(engine.runner.held) - slots.running),
        ("turns_limit", "The setting max_turns.", engine.settings.max_turns),
        ("streams", "Callers and streams that follow a session.", sum(map(len, engine.live.feeds.values()))),
        ("tasks", "Tasks on the event loop.", len(asyncio.all_tasks())),
        ("database_up", "Whether the database answered for this scrape.", unsent is not None),
    ]:
        yield GaugeMetricFamily(f"stellwerk_{name}", meaning, value)
    if space := engine.store.space():
        yield GaugeMetricFamily("stellwerk_disk_free_bytes", "Free on SQLite's disk, beside the reserve.", space.free)
    if engine.relay:
        yield GaugeMetricFamily("stellwerk_redis_up", "Whether Redis is connected.", engine.relay.connected)
    rows = (unsent or {}).items()
    yield _by_channel("outbox_waiting", "Messages not yet delivered.", {name: count for name, (count, _) in rows})
    yield _by_channel("outbox_oldest_seconds", "The age of the oldest.", {name: age for name, (_, age) in rows})


def _counter(name: str, meaning: str, counts: Mapping[Any, int], *labels: str) -> Metric:
    family = CounterMetricFamily(f"stellwerk_{name}", meaning, labels=["agent", *labels])
    for values, count in counts.items():
        family.add_metric(values, count)
    return family


def _histogram(name: str, meaning: str, by_agent: Mapping[str, Durations]) -> Metric:
    family = HistogramMetricFamily(f"stellwerk_{name}", meaning, labels=["agent"])
    bounds = [*(str(float(bound)) for bound in BOUNDS), "+Inf"]
    for agent, durations in by_agent.items():
        family.add_metric([agent], list(zip(bounds, accumulate(durations.counts), strict=True)), durations.total)
    return family


def _by_channel(name: str, meaning: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"stellwerk_{name}", meaning, labels=["channel"])
    for channel, value in values.items():
        family.add_metric([channel], value)
    return family
