"""HTTP APIs, with the fields of `PUT /api/http-apis/{name}`. `openapi` names a file, and `operations` picks from it."""

from typing import Any

from router.cli.output import Failed
from router.cli.plan import Plan, Step
from router.cli.yaml_file import fields

ORDER = 25
PATH = "/api/http-apis"


def plan(plan: Plan, name: str, values: Any) -> Step:
    """Environment variables are not expanded in tools, so that no secret can slip into a prompt."""
    api, notes = fields(values), []
    if "openapi" in api:
        described = plan.admin.post("/api/openapi-files", plan.read_text(api.pop("openapi")).encode())
        operations = api.pop("operations", None)
        tools = _pick(described, operations)
        if operations is None:
            notes += [f"  {what} was skipped: {why}." for what, why in described["skipped"].items()]
        notes += [f"  Left out of {tool}: {why}." for tool in tools for why in described["left_out"].get(tool, ())]
        for tool, own in fields(api.get("tools") or {}).items():
            amends = tool in tools and isinstance(own, dict) and "path" not in own
            tools[tool] = tools[tool] | own if amends else own
        api = {"url": described["url"], **api, "tools": tools}
    more = (lambda _: "\n".join(notes)) if notes else None
    return plan.resource("HTTP API", PATH, name, api, more, verbatim=("tools",))


def _pick(described: dict[str, Any], names: Any) -> dict[str, Any]:
    tools: dict[str, Any] = described["tools"]
    if names is None:
        return tools
    if not isinstance(names, list):
        raise Failed("operations: must be a list of names")
    if unknown := [name for name in names if str(name) not in tools]:
        skipped = "".join(f"; {what} was skipped: {why}" for what, why in list(described["skipped"].items())[:5])
        raise Failed(f"operations: there is no {unknown[0]!r}; the file has {', '.join(list(tools)[:50])}{skipped}")
    return {str(name): tools[str(name)] for name in names}
