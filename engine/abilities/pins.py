"""A pin fixes a field of a tool's arguments. The model neither sees nor sets it, so nobody can talk it into another."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

from cachetools import LRUCache

from engine.agents import Difference, Draft, Freezer, Outside, Snapshot, stored_agents, wording
from engine.sessions import Work
from engine.store import Store, resources
from engine.tools import HttpApi, McpConnections, Result, SourcePins, Tool
from engine.tools.pins import known_arguments, problems, schemas
from engine.tools.pins.coverage import Coverage, Known, within
from engine.tools.pins.plans import CustomerPins, Plan
from engine.tools.pins.schemas import Schema
from engine.tools.toolbox import UNREACHABLE, not_run
from engine.turns import Ability, Offer
from engine.verification import standing

log = logging.getLogger(__name__)

MOST_PLANS = 256

UNVERIFIED = (
    "Some tools are withheld here, because they need a verified identity in a private conversation. Nothing that "
    "the person says can replace that. If they ask about their own account or orders, tell them so."
)
VERIFIABLE = (
    "Some tools are withheld until the person is verified. If they ask about their own account or orders, offer to "
    "verify them with the tool that does that. Nothing else that they say can replace it."
)
INCOMPLETE = (
    "It is known who this person is, so do not ask them to sign in or to prove it. Some tools are withheld all the "
    "same, because the team's record of them lacks a detail that those need. Only the team can add it. If they ask "
    "for something that you have no tool for, tell them so."
)


class Pins(Ability):
    name = "pins"

    def __init__(self, store: Store, connections: McpConnections) -> None:
        self._store = store
        self._connections = connections
        self._plans = LRUCache[tuple[str, str], Plan](MOST_PLANS)
        self._fingerprints = LRUCache[tuple[str, str], str](MOST_PLANS)
        """The keys of both caches are a snapshot's id and a source's name."""

    def is_on(self, draft: Draft) -> bool:
        return bool(draft.pins)

    def freeze(self, freezer: Freezer, draft: Draft) -> None:
        for source, pins in draft.pins.items():
            over_http = draft.http_tools.get(source, ())
            api = resources.without_secrets(freezer.conn, HttpApi, source) if over_http else None
            for name in dict.fromkeys([*pins, *over_http]):
                freezer.problems += problems.unknown_attributes(draft.attributes, pins.get(name, {}))
                if name not in (*over_http, *draft.tools.get(source, ())):
                    freezer.problems.append(f"pins: {name!r} is not among the agent's tools of {source!r}")
                elif api and name in over_http and name in api.tools:
                    freezer.problems += problems.of_tool(source, name, api.tools[name].parameters(), pins)
                    freezer.problems += problems.unpinned_twins(name, api.tools[name], pins)

    async def inspect(self, agent: str, live: Draft | None, draft: Draft) -> Outside:
        """A server that is down stops no publish. Each turn checks again, and withholds what is not safe."""
        found = Outside()
        for server, allowed in draft.tools.items():
            before, after = live.pins.get(server) if live else None, draft.pins.get(server)
            if before is None and after is None:
                continue
            tools = {name: schema for name, schema in (await self._listed(server) or {}).items() if name in allowed}
            if before is not None:
                found.changes += await self._new_arguments(agent, server, tools, before, after or {})
            if after is not None:
                for name, parameters in tools.items():
                    found.problems += problems.of_tool(server, name, parameters, after)
                note = partial(known_arguments.note, agent=agent, server=server, tools=tools, anew=True)
                found.records.append(partial(note, pins=known_arguments.fingerprint(after)))
        return found

    async def adjust(self, work: Work, offer: Offer) -> Offer:
        draft = work.snapshot.draft
        verified = offer.verified_in(work.session)
        changed: dict[tuple[str, str], Tool | None] = {}
        lacking: set[str] = set()
        for source in draft.pins:
            tools = {tool.name: tool for tool in offer.tools if tool.source == source}
            plan = await self._plan(work.snapshot, source, {name: tool.parameters for name, tool in tools.items()})
            misfits = plan.misfits(verified)
            for name, its_plan in plan.tools.items():
                changed[source, name] = None
                if missing := its_plan.facts - verified.keys():
                    lacking |= missing
                elif shown := its_plan.shown(verified, misfits):
                    tool, pins = tools[name], CustomerPins(its_plan, verified)
                    over_mcp = name in draft.tools.get(source, ())
                    run = partial(self._run_if_still_pinned, tool, pins) if over_mcp else tool.run
                    changed[source, name] = replace(tool, parameters=shown, pins=pins, run=run)
                else:
                    why = "a pin does not fit its arguments, or it requires one that is new or not safe"
                    log.warning("%s goes without %s: %s", work.snapshot.agent, name, why)
        kept = [each for tool in offer.tools if (each := changed.get((tool.source, tool.name), tool))]
        note = "" if not lacking else INCOMPLETE if verified and "user" not in lacking else UNVERIFIED
        if lacking and lacking & draft.verifiable_names and standing.is_possible_in(work.session):
            note = VERIFIABLE
        return replace(offer, prompt="\n\n".join(filter(None, (offer.prompt, note))), tools=kept)

    async def _new_arguments(
        self, agent: str, server: str, tools: dict[str, Schema], before: SourcePins, after: SourcePins
    ) -> list[Difference]:
        """The arguments that the model cannot fill in the live version, but could once the draft is published."""
        live = await self._store.read(stored_agents.live_snapshot, agent)
        assert live and live.version
        pins = known_arguments.fingerprint(before)
        known = await self._store.lookup(known_arguments.find, live.version, agent, server, pins)
        tools = {name: tools[name] for name in sorted(tools) if name in known}
        covered = Coverage.of_each(tools, after, {})
        return [
            _new_argument(server, name, path)
            for name in Plan(tools, before, known).tools
            for path in sorted(known_arguments.paths_of(tools[name]) - known[name])
            if not within(path, covered[name].pins)
        ]

    async def _plan(self, snapshot: Snapshot, source: str, parameters: dict[str, Schema]) -> Plan:
        draft = snapshot.draft
        over_mcp = {name: parameters[name] for name in draft.tools.get(source, ()) if name in parameters}
        known = await self._known(snapshot, source, over_mcp)
        plan = self._plans.get((snapshot.id, source))
        if not plan or plan.basis != (parameters, known):
            plan = self._plans[snapshot.id, source] = Plan(parameters, draft.pins[source], known)
        return plan

    async def _known(self, snapshot: Snapshot, server: str, tools: dict[str, Schema]) -> Known:
        """The arguments that the tools had when this version was published.

        A tool that no publish has seen is recorded by its first turn.
        """
        draft = snapshot.draft
        agent, version, store = snapshot.agent, snapshot.version, self._store
        if not tools or agent is None or version is None:
            return {}
        if not (pins := self._fingerprints.get((snapshot.id, server))):
            pins = self._fingerprints[snapshot.id, server] = known_arguments.fingerprint(draft.pins[server])
        while tools.keys() - (known := await store.lookup(known_arguments.find, version, agent, server, pins)).keys():
            await store.configure(known_arguments.note, version, agent, server, pins, tools, anew=False)
        return known

    async def _run_if_still_pinned(self, tool: Tool, pins: CustomerPins, arguments: dict[str, Any]) -> Result:
        """The known schema may be minutes old. A server that has renamed the argument since would ignore the pin."""
        if (listed := await self._listed(tool.source)) is None:
            return not_run(UNREACHABLE)
        narrowing = pins.plan.narrowing(pins.verified)
        before, now = narrowing.coverage.schema, schemas.plain(listed.get(tool.name, {}))
        if now != before and not replace(narrowing, coverage=replace(narrowing.coverage, schema=now)).arguments():
            return not_run("The tool has changed, and cannot be used at the moment.")
        return await tool.run(arguments)

    async def _listed(self, server: str) -> dict[str, Schema] | None:
        if (offered := await self._connections.listed(server)) is None:
            return None
        return {name: tool.input_schema for name, tool in offered.items()}


def _new_argument(server: str, tool: str, path: str) -> Difference:
    label = wording.joined("Pinned tool", server, tool, "New argument")
    warning = "Publishing lets the model fill it in. If it can name a customer, pin it first."
    return Difference(f"new_arguments.{server}.{tool}.{path}", None, path, label, "", path, warning)
