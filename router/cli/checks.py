"""Running an agent's checks from the command line, by themselves or for a publish."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from router.cli.admin import Admin, Refused
from router.cli.output import Failed, one_line, print_notice

_LOOK_SECONDS = 0.2
_PAGE = 200
_STATES = {"passed": "PASSED", "failed": "FAILED", "not_run": "NOT RUN", "no_expectations": "RAN"}


def run(admin: Admin, agent: str, names: list[str] | None = None) -> None:
    """Print each verdict. Raises `Failed` if one has failed on the draft as it is at the end, or not run on it."""
    details = _replay(admin, agent, names)
    checks = admin.get(f"/api/agents/{agent}/checks")["checks"]
    if names:
        checks = [check for check in checks if check["case"] in names]
    if not checks:
        raise Failed(f"{agent} has no cases. Save some in the console, or write them in a file for `apply`.")
    for check in checks:
        _print(check, details.get(check["case"]))
    states = [check["state"] for check in checks]
    if "not_run" in states:
        raise Failed("The draft or a case was changed while the checks ran. Run them again.")
    if failed := states.count("failed"):
        raise Failed(f"{failed} of {len(states)} checks failed on the draft of {agent}.")
    if passed := states.count("passed"):
        print(f"{passed} of {passed} checks passed on the draft of {agent}.")
    if unchecked := states.count("no_expectations"):
        print(f"Cases that expect nothing, and only had to finish their reply: {unchecked}.")


def publish(admin: Admin, agent: str, body: dict[str, Any]) -> int:
    """Required checks that have not run on this draft are run first. Gives the version."""
    path = f"/api/agents/{agent}/publish"
    try:
        return _version(admin.post(path, body))
    except Refused as error:
        if error.code != "checks_not_run":
            raise
    checks = admin.get(f"/api/agents/{agent}/checks")["checks"]
    run(admin, agent, [check["case"] for check in checks if check["state"] == "not_run"])
    return _version(admin.post(path, body))


def _version(published: dict[str, Any]) -> int:
    print_notice(published)
    return int(published["version"])


def _replay(admin: Admin, agent: str, names: list[str] | None) -> dict[str, Any]:
    """Gives the turns by their cases."""
    try:
        job = admin.post(f"/api/agents/{agent}/replays", {"cases": names or "all"})
    except Refused as error:
        if error.code != "nothing_to_replay":
            raise
        return {}
    path = f"/api/replays/{job['id']}"
    try:
        while (job := admin.get(path))["state"] == "running":
            time.sleep(_LOOK_SECONDS)
    except KeyboardInterrupt:
        with suppress(Failed):
            admin.post(f"{path}/cancel")
        raise
    if job["state"] != "done":
        raise Failed(f"The checks were not finished. {job['cause'] or 'Someone cancelled them.'}")
    return _details(admin, path, job["done"])


def _details(admin: Admin, path: str, count: int) -> dict[str, Any]:
    """A token that may not read contacts' text still gets the verdicts."""
    try:
        pages = [admin.get(f"{path}/turns", offset=offset, limit=_PAGE) for offset in range(0, count, _PAGE)]
    except Refused as error:
        if error.code != "forbidden":
            raise
        return {}
    return {turn["case_name"]: turn for page in pages for turn in page["turns"]}


def _print(check: dict[str, Any], turn: dict[str, Any] | None) -> None:
    print(f"{_STATES[check['state']]:<8}{check['case']}")
    for line in _explained(turn) if turn else [f"Not met: {unmet}" for unmet in check["unmet"]]:
        print(" " * 8 + one_line(line))


def _explained(turn: dict[str, Any]) -> Iterator[str]:
    for verdict in turn["verdicts"]:
        if verdict["judge"] or not verdict["passed"]:
            judged = f" (model-judged by {verdict['judge']})" if verdict["judge"] else ""
            reason = f": {verdict['reason']}" if verdict["reason"] else ""
            yield f"{'Met' if verdict['passed'] else 'Not met'}: {verdict['expectation']}{judged}{reason}"
    for call in turn["new"]["calls"]:
        if call["outcome"] == "diverged":
            yield f"No recording: {call['tool']} {call['arguments']}"
    if turn["failed"]:
        yield f"Reply: {turn['new']['text'][:500]}"
