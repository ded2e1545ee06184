"""Channels, with the fields of `PUT /api/channels/{name}`."""

from typing import Any

from router.cli.plan import Plan, Step

ORDER = 90


def plan(plan: Plan, name: str, values: Any) -> Step:
    from router.cli.channel_fields import report

    return plan.resource("channel", "/api/channels", name, values, report)
