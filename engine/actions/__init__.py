"""Actions: tool calls that are held until the contact has confirmed, the staff have approved and the limits allow."""

from engine.actions.for_staff import WaitingAction
from engine.actions.holding import HeldCall
from engine.actions.listing import ActionPage, ActionView
from engine.actions.records import Action, Status
from engine.actions.runner import ActionRunner, Equipment

__all__ = [
    "Action",
    "ActionPage",
    "ActionRunner",
    "ActionView",
    "Equipment",
    "HeldCall",
    "Status",
    "WaitingAction",
    "decisions",
    "for_staff",
    "holding",
    "ledger",
    "listing",
    "problems",
    "records",
    "restored",
]
