"""Model endpoints, with the fields of `PUT /api/profiles/{name}`."""

from typing import Any

from router.cli.output import Failed
from router.cli.plan import Plan, Step

ORDER = 10
BUILT_IN = "rehearsal"


def plan(plan: Plan, name: str, values: Any) -> Step:
    if name == BUILT_IN:
        raise Failed("that profile is built in; choose another name")
    return plan.resource("profile", "/api/profiles", name, values)
