"""Drafts, with the fields of `PUT /api/agents/{name}/draft`. `persona_file` may stand for `persona`."""

from typing import Any

from router.cli.output import Failed
from router.cli.plan import Plan, Step
from router.cli.sections import http_apis, knowledge, mcp_servers, profiles
from router.cli.yaml_file import fields

ORDER = 50


def plan(plan: Plan, name: str, values: Any) -> Step:
    """Environment variables are not expanded here, so that no secret can slip into a prompt."""
    draft = plan.drafts[name] = fields(values)
    if "persona_file" in draft:
        path = draft.pop("persona_file")
        if "persona" in draft:
            raise Failed("give persona or persona_file, not both")
        draft["persona"] = ""  # If the file cannot be read, that is the one problem to name.
        draft["persona"] = plan.read_text(path)
    for field, profile in draft.items():
        if str(field).endswith("profile") and profile != profiles.BUILT_IN:
            plan.require("profiles", "/api/profiles", profile)
    for server in draft["tools"] if isinstance(draft.get("tools"), dict) else ():
        plan.require("mcp_servers", mcp_servers.PATH, server)
    for api in draft["http_tools"] if isinstance(draft.get("http_tools"), dict) else ():
        plan.require("http_apis", http_apis.PATH, api)
    for base in draft["knowledge"] if isinstance(draft.get("knowledge"), list) else ():
        plan.require("knowledge", knowledge.PATH, base)

    def save() -> str:
        plan.admin.put(f"/api/agents/{name}/draft", draft)
        return f"Saved the draft of {name}."

    return save
