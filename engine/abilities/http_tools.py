"""Tools that call the team's own REST APIs. A snapshot holds their definitions; only the credentials are live."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from cachetools import LRUCache
from sqlalchemy import Connection

from engine.agents import Draft, Freezer, Settings, Snapshot
from engine.errors import Conflict, NotFound
from engine.sessions import Work
from engine.store import Store, Vault, resources
from engine.tools import HttpApi, HttpTool, Result, Tool
from engine.tools.http.sender import Sender
from engine.tools.toolbox import MOST_CHOSEN_TOOLS, UNREACHABLE, not_run
from engine.turns import Ability, Offer

log = logging.getLogger(__name__)

_Pairs = frozenset[tuple[str, str]]


class HttpTools(Ability):
    name = "http_tools"
    title = "HTTP API"

    def __init__(self, store: Store, vault: Vault, sender: Sender) -> None:
        self._store = store
        self._vault = vault
        self._sender = sender
        self._made = LRUCache[tuple[str, str, _Pairs], list[Tool]](256)

    def is_on(self, draft: Draft) -> bool:
        return any(draft.http_tools.values())

    def freeze(self, freezer: Freezer, draft: Draft) -> dict[str, Any]:
        frozen = {}
        for api_name, names in draft.http_tools.items():
            if names and (api := freezer.use("http_tools", HttpApi, api_name)):
                lacking = [name for name in names if name not in api.tools]
                freezer.problems += [f"http_tools: {api_name!r} has no tool named {name!r}" for name in lacking]
                tools = {name: api.tools[name].model_dump(mode="json") for name in names if name in api.tools}
                frozen[api_name] = {"url": api.url, "tools": tools}
        if (chosen := sum(map(len, [*draft.http_tools.values(), *draft.tools.values()]))) > MOST_CHOSEN_TOOLS:
            freezer.problems.append(
                f"tools: an agent can have at most {MOST_CHOSEN_TOOLS} MCP and HTTP tools together, not {chosen}"
            )
        return frozen

    def comparable(self, conn: Connection, was: Any, now: Any) -> tuple[Any, Any]:
        def settings(frozen: dict[str, Any]) -> dict[str, Settings]:
            return {name: Settings.of(HttpApi.parse(api), include={"url", "tools"}) for name, api in frozen.items()}

        return settings(was), settings(now)

    async def offer(self, work: Work) -> Offer:
        tools: list[Tool] = []
        for source, frozen in work.snapshot.body.frozen[self.name].items():
            today = await self._today(source, frozen["url"])
            key = work.snapshot.id, source, today.credential_places if today else frozenset()
            if (made := self._made.get(key)) is None:
                made = self._made[key] = self._make_tools(work.snapshot, *key[1:])
            tools += made
        return Offer(tools=tools)

    def _make_tools(self, snapshot: Snapshot, source: str, credential_places: _Pairs) -> list[Tool]:
        """The model does not see an argument that a credential fills. A pin on one hides it too, and needs it there."""
        api, tools = HttpApi.model_validate_json(msgspec.json.encode(snapshot.body.frozen[self.name][source])), []
        pinned = {(tool, path) for tool, pins in snapshot.draft.pins.get(source, {}).items() for path in pins}
        for name, tool in api.tools.items():
            filled = [each for each in tool.filled_by(credential_places) if (name, each) not in pinned]
            run = partial(self._call, source, api.url, tool)
            tools.append(Tool(name, tool.description, tool.parameters(without=filled), run, tool.safe, source))
        return tools

    async def _call(self, name: str, url: str, tool: HttpTool, arguments: dict[str, Any]) -> Result:
        if not (today := await self._today(name, url)):
            return not_run(UNREACHABLE)
        result = await self._sender.send(today, tool, arguments)
        return replace(result, data=None, answer=result.data.answer if result.data and tool.answer_fields else None)

    async def _today(self, name: str, url: str) -> HttpApi | None:
        """None if the API has moved since the turn's version: its new credentials are not for the old URL."""
        try:
            today = await self._store.lookup(resources.get, self._vault, HttpApi, name)
        except (NotFound, Conflict) as error:
            log.warning("A turn goes without the credentials of an API: %s", error)
            return None
        return today.value if today.value.url == url else None
