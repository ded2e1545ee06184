"""Who gets a message, the agent or the staff: handoffs, claims, deadlines, follow-ups and failed turns."""

from engine.desk.deadlines import Deadlines
from engine.desk.failures import Failures
from engine.desk.notes import Note
from engine.desk.overview import Overview
from engine.desk.staff import Person, Seen

__all__ = [
    "Deadlines",
    "Failures",
    "Note",
    "Overview",
    "Person",
    "Seen",
    "deadlines",
    "failures",
    "follow_ups",
    "handoff",
    "handoff_records",
    "intake",
    "notes",
    "overview",
    "signals",
    "staff",
]
