"""Counting and limiting what is used: quotas, token and money budgets, and the counters behind Insight."""

from engine.usage.cleanup import UsageCleanup
from engine.usage.progress import Progress
from engine.usage.quotas import Meter, Quota, UsedUp, Window

__all__ = [
    "Meter",
    "Progress",
    "Quota",
    "UsageCleanup",
    "UsedUp",
    "Window",
    "budgets",
    "counters",
    "monthly_budgets",
    "quotas",
]
