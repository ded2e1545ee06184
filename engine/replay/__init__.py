"""Running past turns and cases on the draft, and the checks that can hold a publish back."""

from engine.replay.ability import Recordings
from engine.replay.cases import Case, CaseSettings
from engine.replay.expectations import Expectations
from engine.replay.gate import Checks
from engine.replay.jobs import Compared, Mark, Replay
from engine.replay.replays import Replays
from engine.replay.runner import ReplayRunner
from engine.replay.selection import MOST_TURNS, Choice, Estimate

__all__ = [
    "MOST_TURNS",
    "Case",
    "CaseSettings",
    "Checks",
    "Choice",
    "Compared",
    "Estimate",
    "Expectations",
    "Mark",
    "Recordings",
    "Replay",
    "ReplayRunner",
    "Replays",
    "cases",
    "gate",
]
