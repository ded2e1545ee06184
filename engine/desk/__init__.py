"""Who gets a message, the agent or the staff: handoffs, claims, deadlines, follow-ups and failed turns."""

from engine.desk.deadlines import Deadlines
from engine.desk.failures import Failures
from engine.desk.notes import Note
from engine.desk.overview import Board
from engine.desk.staff import Person

__all__ = [
    "Board",
    "Deadlines",
    "Failures",
    "Note",
    "Person",
    "deadlines",
    "failures",
    "follow_ups",
    "handoff",
    "intake",
    "notes",
    "overview",
    "records",
    "signals",
    "staff",
]
