"""Whether each part that depends on an outside service works."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import typer

from router.cli.options import Url, connect
from router.cli.output import Failed, one_line

if TYPE_CHECKING:
    from router.cli.admin import Admin

commands = typer.Typer()

Check = Callable[["Admin", dict[str, Any]], str]
"""Says how it works, or raises `Failed` with the cause and what to do."""


@commands.command()
def doctor(url: Url = None) -> None:
    """Check the database, and each profile, MCP server, channel and agent.

    Each profile is asked one short question with its agents' tools, and sent 5,000 tokens to see if it cuts prompts.
    """
    from concurrent.futures import ThreadPoolExecutor

    admin = connect(url)
    status = admin.get("/api/status")
    print(f"ok      server {admin.url}", flush=True)
    parts: list[tuple[str, Check, dict[str, Any]]] = [("database", _database, status["storage"])]
    if status["storage"]["state"] not in ("unreachable", "locked"):
        parts += [
            (f"{kind} {it['name']}", check, it) for kind, path, key, check in _KINDS for it in admin.get(path)[key]
        ]
    if status["paused"]:  # Checking a channel may set it up on its platform.
        parts = [part for part in parts if part[1] is not _channel]
        parts.insert(1, ("channels", _paused, status["paused"]))
    failures = 0
    with ThreadPoolExecutor(8) as pool:
        for what, outcome in [(what, pool.submit(check, admin, found)) for what, check, found in parts]:
            try:
                print(f"ok      {what}: {one_line(outcome.result())}", flush=True)
            except Failed as error:
                failures += 1
                print(f"FAILED  {what}: {one_line(str(error))}", flush=True)
    if failures:
        raise Failed(f"{failures} of {len(parts)} checks failed.")


def _database(admin: "Admin", storage: dict[str, Any]) -> str:
    if storage["state"] != "ok":
        raise Failed(storage["detail"])
    return str(storage["detail"])


def _paused(admin: "Admin", pause: dict[str, Any]) -> str:
    raise Failed(" ".join(["they are paused after a restore. Run `stellwerk resume` to start them.", *pause["report"]]))


def _profile(admin: "Admin", profile: dict[str, Any]) -> str:
    trial = admin.post(f"/api/profiles/{profile['name']}/test")
    if trial["refused_tools"]:
        raise Failed(f"{trial['detail'].rstrip('.')}. Correct the schema, or take the tool out of the agent.")
    if not trial["ok"]:
        key = "its api_key" if profile["secrets"] else "whether it needs an api_key"
        advice = f"Check its base_url ({profile['base_url']}), its model ({profile['model']}) and {key}."
        raise Failed(f"{trial['detail'].rstrip('.')}. {advice}")
    if trial["warning"]:
        raise Failed(trial["warning"])
    tools = ", and takes the agents' tools" if trial["tools"] else ""
    return f"{profile['model']} answered in {trial['seconds']:.1f} s{tools}."


def _mcp_server(admin: "Admin", server: dict[str, Any]) -> str:
    try:
        tools = admin.get(f"/api/mcp-servers/{server['name']}/tools")["tools"]
    except Failed as error:
        what = "its command in stellwerk.toml" if "command" in server else f"its url ({server['url']}) and headers"
        raise Failed(f"{str(error).rstrip('.')}. Check {what}.") from None
    return f"it offers {len(tools)} tool{'' if len(tools) == 1 else 's'}."


def _channel(admin: "Admin", channel: dict[str, Any]) -> str:
    outcome = admin.post(f"/api/channels/{channel['name']}/check")
    if not outcome["ok"]:
        raise Failed(outcome["detail"])
    return str(outcome["detail"])


def _agent(admin: "Admin", agent: dict[str, Any]) -> str:
    name, live = agent["name"], agent["live_version"]
    if live is None and any(channel["agent"] == name for channel in admin.get("/api/channels")["channels"]):
        raise Failed(f"it has channels, but was never published. Run `stellwerk publish {name}`.")
    budget = admin.get(f"/api/agents/{name}/budget")
    if live and budget["monthly"] and (unpriced := " and ".join(budget["unpriced_profiles"])):
        raise Failed(f"its monthly budget cannot stop {unpriced}. Give each profile input_price and output_price.")
    state = "it was never published." if live is None else f"version {live} is live."
    if agent["problems"]:
        return f"{state} Its draft cannot be published: {'; '.join(agent['problems'])}."
    return f"{state} Its draft has changes." if live and agent["changes"] else state


_KINDS: list[tuple[str, str, str, Check]] = [
    ("profile", "/api/profiles", "profiles", _profile),
    ("MCP server", "/api/mcp-servers", "mcp_servers", _mcp_server),
    ("channel", "/api/channels", "channels", _channel),
    ("agent", "/api/agents", "agents", _agent),
]
