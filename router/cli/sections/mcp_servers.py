"""MCP servers, with the fields of `PUT /api/mcp-servers/{name}`."""

from typing import Any

from router.cli.output import Failed
from router.cli.plan import Plan, Step
from router.cli.yaml_file import fields

ORDER = 20
PATH = "/api/mcp-servers"


def plan(plan: Plan, name: str, values: Any) -> Step:
    if "command" in fields(values) or "command" in (plan.admin.find(f"{PATH}/{name}") or ()):
        raise Failed("a server that runs a command is declared in stellwerk.toml, and only there")
    return plan.resource("MCP server", PATH, name, values)
