"""Where typed messages go: the debug chat, or the Open API as any customer's program would call it."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from engine.base.ids import new_id
from router.cli.admin import Admin, ServerEvent
from router.cli.output import Failed


@dataclass(frozen=True)
class Sent:
    receipt: dict[str, Any]
    session_id: str
    """The session's id in the admin API."""
    early_tools: Iterable[dict[str, Any]] = ()
    """The tool calls of a session's first message, which come before anybody can watch that session."""


@dataclass(frozen=True)
class Target:
    title: str
    send: Callable[[str], Sent]
    shows_tools: bool


@contextmanager
def draft(admin: Admin, agent: str, history: bool) -> Iterator[Target]:
    if problems := admin.get(f"/api/agents/{agent}")["problems"]:
        raise Failed(f"The draft cannot run: {'; '.join(problems)}.")
    path, fields = f"/api/agents/{agent}/debug", {"session": new_id("terminal"), "history": history}
    session_id = ""

    def send(text: str) -> Sent:
        nonlocal session_id
        if session_id:
            return Sent(admin.post(path, {"text": text, "response_mode": "async", **fields})["receipt"], session_id)
        response = admin.stream("POST", path, {"text": text, "response_mode": "streaming", **fields})
        session_id, events = response.headers["X-Session-Id"], admin.events(response)
        return Sent(next(events).data, session_id, _tools_before_text(events))

    title = f"The draft of {agent}" + ("" if history else ", which sees no earlier turns without --history")
    yield Target(title, send, shows_tools=True)


def _tools_before_text(events: Generator[ServerEvent, None, None]) -> Iterator[dict[str, Any]]:
    with closing(events):
        for event in events:
            if event.name == "activity":
                yield event.data
            elif event.data.get("text"):
                return


@contextmanager
def live(admin: Admin, agent: str) -> Iterator[Target]:
    """The live version, reached with a key that is made for this chat and revoked afterwards."""
    if (version := admin.get(f"/api/agents/{agent}")["live_version"]) is None:
        raise Failed(f"{agent} has never been published. Run `stellwerk publish {agent}`, or leave out --live.")
    key, name = admin.post(f"/api/agents/{agent}/keys", {"label": "stellwerk chat"}), new_id("terminal")

    @cache
    def session_id() -> str:
        newest = admin.get("/api/sessions", agent=agent, limit=1000)["sessions"]
        return str(next(session["id"] for session in newest if session["key"] == name))

    def send(text: str) -> Sent:
        body, headers = {"text": text, "response_mode": "async"}, {"Authorization": f"Bearer {key['key']}"}
        response = admin.request("POST", f"/v1/sessions/{name}/messages", body, headers=headers)
        return Sent(response.json()["receipt"], session_id())

    try:
        yield Target(f"Version {version} of {agent}", send, shows_tools=False)
    finally:
        with suppress(Failed):  # Nobody else has seen the key.
            admin.delete(f"/api/agents/{agent}/keys/{key['id']}")
