"""An agent's configuration: its draft, the snapshots that are published from it, canaries, differences and keys."""

from engine.agents.action_rules import ActionLimit, Rule, Threshold
from engine.agents.attribute_definitions import AttributeName, Definition, Value
from engine.agents.canaries import Canary
from engine.agents.differences import Difference
from engine.agents.draft import MOST_ATTACHMENT_BYTES, Draft, Limits
from engine.agents.dry_run import DryRun
from engine.agents.freezer import Freezer
from engine.agents.guard_settings import MaskingSettings
from engine.agents.handoff_settings import HandoffSettings
from engine.agents.key_event_settings import Type
from engine.agents.keys import Key, KeySettings, NewKey
from engine.agents.publisher import Agent, Outside, Publisher, Publishing
from engine.agents.reviews import Review
from engine.agents.snapshots import Body, Snapshot
from engine.agents.stored_agents import Version
from engine.agents.verification_settings import Verifier
from engine.agents.wording import Settings

__all__ = [
    "MOST_ATTACHMENT_BYTES",
    "ActionLimit",
    "Agent",
    "AttributeName",
    "Body",
    "Canary",
    "Definition",
    "Difference",
    "Draft",
    "DryRun",
    "Freezer",
    "HandoffSettings",
    "Key",
    "KeySettings",
    "Limits",
    "MaskingSettings",
    "NewKey",
    "Outside",
    "Publisher",
    "Publishing",
    "Review",
    "Rule",
    "Settings",
    "Snapshot",
    "Threshold",
    "Type",
    "Value",
    "Verifier",
    "Version",
    "canaries",
    "keys",
    "option_settings",
    "periods",
    "prices",
    "snapshots",
    "stored_agents",
    "wording",
]
