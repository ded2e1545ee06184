"""Tools that call the team's own REST APIs. A snapshot holds their definitions; only the credentials are live."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import msgspec

from engine.agents import Draft, Freezer
from engine.guard import Guard
from engine.sessions import Work
from engine.store import Store, Vault, resources
from engine.tools import HttpApi, HttpTool, Result, Tool
from engine.tools.http import sender
from engine.tools.toolbox import MOST_CHOSEN_TOOLS, UNREACHABLE, not_run
from engine.turns import Ability, Offer


class HttpTools(Ability):
    name = "http_tools"

    def __init__(self, store: Store, vault: Vault, guard: Guard) -> None:
        self._store = store
        self._vault = vault
        self._guard = guard
        self._tools_of = lru_cache(256)(self._make_tools)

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

    async def offer(self, work: Work) -> Offer:
        return Offer(tools=self._tools_of(msgspec.json.encode(work.snapshot.body.frozen[self.name])))

    def _make_tools(self, frozen: bytes) -> list[Tool]:
        apis = {name: HttpApi.parse(values) for name, values in msgspec.json.decode(frozen).items()}
        return [
            Tool(
                name, tool.description, tool.parameters(), partial(self._call, source, api.url, tool), tool.safe, source
            )
            for source, api in apis.items()
            for name, tool in api.tools.items()
        ]

    async def _call(self, name: str, url: str, tool: HttpTool, arguments: dict[str, Any]) -> Result:
        """Refuses if the API has moved since the turn's version: its new credentials are not for the old URL."""
        today = await self._store.lookup(resources.find, self._vault, HttpApi, name)
        if not today or today.value.url != url:
            return not_run(UNREACHABLE)
        return replace(await sender.send(self._guard, today.value, tool, arguments), data=None)
