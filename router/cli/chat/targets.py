"""Where typed messages go: the debug chat, or the Open API as any customer's program would call it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from engine.ids import new_id
from router.cli.admin import Admin
from router.cli.output import Failed


@dataclass(frozen=True)
class Target:
    title: str
    send: Callable[[str], tuple[dict[str, Any], str]]
    """Gives the receipt, and the session's id in the admin API."""


@contextmanager
def draft(admin: Admin, agent: str, history: bool) -> Iterator[Target]:
    if problems := admin.get(f"/api/agents/{agent}")["problems"]:
        raise Failed(f"The draft cannot run: {'; '.join(problems)}.")
    fields = {"session": new_id("terminal"), "history": history, "response_mode": "async"}

    def send(text: str) -> tuple[dict[str, Any], str]:
        response = admin.request("POST", f"/api/agents/{agent}/debug", {"text": text, **fields})
        return response.json()["receipt"], response.headers["X-Session-Id"]

    yield Target(f"The draft of {agent}" + ("" if history else ", which sees no earlier turns without --history"), send)


@contextmanager
def live(admin: Admin, agent: str) -> Iterator[Target]:
    """It makes a key of its own, and revokes it afterwards."""
    if (version := admin.get(f"/api/agents/{agent}")["live_version"]) is None:
        raise Failed(f"{agent} has never been published. Run `stellwerk publish {agent}`, or leave out --live.")
    key, name = admin.post(f"/api/agents/{agent}/keys", {"label": "stellwerk chat"}), new_id("terminal")

    @cache
    def session_id() -> str:
        newest = admin.get("/api/sessions", agent=agent, limit=1000)["sessions"]
        return str(next(session["id"] for session in newest if session["key"] == name))

    def send(text: str) -> tuple[dict[str, Any], str]:
        body, headers = {"text": text, "response_mode": "async"}, {"Authorization": f"Bearer {key['key']}"}
        response = admin.request("POST", f"/v1/sessions/{name}/messages", body, headers=headers)
        return response.json()["receipt"], session_id()

    try:
        yield Target(f"Version {version} of {agent}", send)
    finally:
        with suppress(Failed):  # Nobody else has seen the key.
            admin.delete(f"/api/agents/{agent}/keys/{key['id']}")
