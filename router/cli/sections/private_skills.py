"""Private skills: by agent, then by name, the path of a `SKILL.md`, a zip or a folder."""

from typing import Any

from router.cli.options import checked_name
from router.cli.plan import Plan, Step
from router.cli.sections import skills
from router.cli.yaml_file import fields

ORDER = 60


def plan(plan: Plan, agent: str, values: Any) -> Step:
    plan.require("agents", "/api/agents", agent)
    steps = [
        skills.upload(plan, f"/api/agents/{agent}/skills/{checked_name(str(name))}", f"skill {name} of {agent}", path)
        for name, path in fields(values).items()
    ]
    return lambda: "\n".join(step() for step in steps)
