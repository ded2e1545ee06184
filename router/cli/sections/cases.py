"""Cases: by agent, then by name, the fields of `PUT /api/agents/{name}/cases/{case}`."""

import json
from typing import Any

from router.cli.options import checked_name
from router.cli.output import Failed
from router.cli.plan import Plan, Step
from router.cli.yaml_file import fields

ORDER = 60


def plan(plan: Plan, agent: str, values: Any) -> Step:
    plan.require("agents", "/api/agents", agent)
    cases = {f"/api/agents/{agent}/cases/{checked_name(str(name))}": case for name, case in fields(values).items()}
    problems = []
    for path, case in cases.items():
        try:
            _check(plan, path, fields(case))
        except Failed as error:
            problems.append(f"{path.rpartition('/')[2]}: {error}")
    if problems:
        raise Failed("; ".join(problems))

    def save() -> str:
        for path, case in cases.items():
            plan.admin.put(path, case)
        return f"Saved {len(cases)} {'case' if len(cases) == 1 else 'cases'} of {agent}."

    return save


def _check(plan: Plan, path: str, case: dict[str, Any]) -> None:
    from pydantic import ValidationError

    from engine.base.config import explain
    from engine.replay import CaseSettings

    try:
        settings = CaseSettings.model_validate_json(json.dumps(case, default=str))
    except ValidationError as error:
        raise Failed(explain(error)) from None
    plan.require("profiles", "/api/profiles", settings.expect.judge)
    if settings.message is None and not (plan.admin.find(path) or {}).get("source_session"):
        raise Failed("it needs a message")
