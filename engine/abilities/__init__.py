"""What an agent can be given: each module offers prompt text and tools, by the contract in `engine.turns.ability`."""

from engine.abilities.actions import Actions
from engine.abilities.attributes import Attributes
from engine.abilities.handoff import Handoff
from engine.abilities.http_tools import HttpTools
from engine.abilities.key_events import KeyEvents
from engine.abilities.knowledge import Knowledge
from engine.abilities.mcp import Mcp
from engine.abilities.options import Options
from engine.abilities.pins import Pins
from engine.abilities.skills import Skills
from engine.abilities.verifiers import Verifiers

__all__ = [
    "Actions",
    "Attributes",
    "Handoff",
    "HttpTools",
    "KeyEvents",
    "Knowledge",
    "Mcp",
    "Options",
    "Pins",
    "Skills",
    "Verifiers",
]
