"""Where alerts go, with the fields of `PUT /api/alerts/{name}`."""

from typing import Any

from router.cli.plan import Plan, Step

ORDER = 95


def plan(plan: Plan, name: str, values: Any) -> Step:
    return plan.resource("alert target", "/api/alerts", name, values, _secret)


def _secret(saved: dict[str, Any]) -> str:
    if "secret" in saved:
        return f"  Its requests are signed with {saved['secret']}, which is not shown again."
    return f"  It gets these alerts: {', '.join(saved['kinds'])}."
