"""Running past turns and cases on the draft, and the checks that can hold a publish back."""

from engine.replay.ability import Recordings
from engine.replay.cases import Case, CaseSettings
from engine.replay.expectations import Expectations
from engine.replay.gate import Checks
from engine.replay.jobs import Replay
from engine.replay.runner import ReplayRunner
from engine.replay.selection import Estimate

__all__ = [
    "Case",
    "CaseSettings",
    "Checks",
    "Estimate",
    "Expectations",
    "Recordings",
    "Replay",
    "ReplayRunner",
    "cases",
    "gate",
    "jobs",
    "selection",
]
