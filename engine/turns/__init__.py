"""Running a turn: the loop, its lease and context, attachments, and the contract of an ability."""

from engine.turns.abilities import Abilities
from engine.turns.ability import Ability, Deferred, Offer
from engine.turns.attachments.audio import Audio
from engine.turns.attachments.copies import Copies
from engine.turns.attachments.downloads import NOT_FETCHED_YET, OVER_QUOTA, Downloads
from engine.turns.attachments.reader import EARLIER_IN_VIEW, Reader
from engine.turns.delay import Delay
from engine.turns.lease import Lease
from engine.turns.loop import Turn
from engine.turns.replicas import Replicas
from engine.turns.runner import Runner
from engine.turns.session_tools import fenced_tool

__all__ = [
    "EARLIER_IN_VIEW",
    "NOT_FETCHED_YET",
    "OVER_QUOTA",
    "Abilities",
    "Ability",
    "Audio",
    "Copies",
    "Deferred",
    "Delay",
    "Downloads",
    "Lease",
    "Offer",
    "Reader",
    "Replicas",
    "Runner",
    "Turn",
    "briefing",
    "conclusion",
    "context",
    "debug",
    "fenced_tool",
    "guards",
    "offered_tools",
    "pauses",
]
