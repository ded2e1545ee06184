"""Running past turns and cases on the draft, and the checks that can hold a publish back."""

from engine.replay.ability import Recordings
from engine.replay.cases import Case, CaseSettings
from engine.replay.choosing import Estimate
from engine.replay.expectations import Expectations
from engine.replay.gate import Checks
from engine.replay.jobs import Replay
from engine.replay.runner import ReplayRunner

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
    "choosing",
    "gate",
    "jobs",
]
