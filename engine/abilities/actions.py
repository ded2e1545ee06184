"""Rules on tools. A call of such a tool is stored as an action, and runs only when its rule lets it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from engine.actions import HeldCall, holding, ledger, problems
from engine.agents import Draft, Freezer, Outside, Snapshot
from engine.base.paths import leaves
from engine.messages import built_in_channels
from engine.sessions import Work
from engine.store import Store, Vault, resources
from engine.tools import HttpApi, McpConnections, Result, Tool
from engine.tools.toolbox import not_run
from engine.turns import Ability, Deferred, Offer
from engine.turns.guards import persona
from engine.verification import standing

PROMPT = (
    "The server holds the calls of these tools, asks the person or the staff where that is needed, and tells you the "
    "outcome: {}. Call one as soon as you have its arguments. Never say that it is done before you are told so."
)
WITHHELD = "Some tools are withheld here, because they may have to wait for a person, and this request cannot."


class Actions(Ability):
    name = "actions"

    def __init__(self, store: Store, vault: Vault, connections: McpConnections) -> None:
        self._store = store
        self._vault = vault
        self._connections = connections

    def is_on(self, draft: Draft) -> bool:
        """A publish points out the tools that have no rule, too."""
        return bool(draft.tools or draft.http_tools)

    def serves(self, snapshot: Snapshot) -> bool:
        return bool(snapshot.draft.actions)

    def freeze(self, freezer: Freezer, draft: Draft) -> None:
        for source, rules in draft.actions.items():
            api = resources.without_secrets(freezer.conn, HttpApi, source) if source in draft.http_tools else None
            for name, rule in rules.items():
                if not draft.allows(source, name):
                    freezer.problems.append(f"actions: {name!r} is not among the agent's tools of {source!r}")
                elif api and name in draft.http_tools[source] and name in api.tools:
                    freezer.problems += problems.of_rule(source, name, api.tools[name].parameters(), rule)

    async def inspect(self, agent: str, live: Draft | None, draft: Draft) -> Outside:
        """A server that is down stops no publish. An amount that a rule then cannot find needs approval."""
        found, may_write = Outside(), []
        for source, names in draft.http_tools.items():
            api = await self._store.read(resources.without_secrets, HttpApi, source)
            may_write += [(source, n) for n in names if api and n in api.tools and api.tools[n].method != "GET"]
        for server, names in draft.tools.items():
            listed = await self._connections.listed(server) or {}
            for name in names:
                if tool := listed.get(name):
                    found.problems += problems.of_rule(server, name, tool.input_schema, draft.rule(server, name))
                if not (tool and tool.annotations and tool.annotations.read_only_hint):
                    may_write.append((server, name))
        may_write = [each for each in may_write if not draft.verifier(*each)]
        if free := [f"{name} ({source})" for source, name in may_write if name not in draft.actions.get(source, {})]:
            found.notices.append(
                f"These tools may change something, and have no rule, so the model alone decides: {', '.join(free)}."
            )
        return found

    async def adjust(self, work: Work, offer: Offer) -> Offer:
        if work.kind == "action":
            return offer
        draft = work.snapshot.draft
        tools, is_one_off = [], work.session.channel in built_in_channels.ONE_OFF
        for tool in offer.tools:
            rule = draft.rule(tool.source, tool.name)
            if not (rule.holds and draft.allows(tool.source, tool.name)):
                tools.append(tool)
            elif not (is_one_off and rule.may_wait):
                tools.append(replace(tool, run=partial(_hold, self._vault, work, offer, tool), safe=False, held=True))
        held = ", ".join(tool.alias or tool.name for tool in tools if tool.held)
        lines = (offer.prompt, held and PROMPT.format(held), WITHHELD if len(tools) < len(offer.tools) else "")
        return replace(offer, prompt="\n\n".join(filter(None, lines)), tools=tools)


async def _hold(vault: Vault, work: Work, offer: Offer, tool: Tool, arguments: dict[str, Any]) -> Result:
    draft, verified = work.snapshot.draft, offer.verified_in(work.session)
    if draft.persona_guard and draft.rule(tool.source, tool.name).confirm:  # No guard may alter the question later.
        shown = leaves(tool.pins.without_pins(arguments) if tool.pins else arguments)
        if persona.is_repeated_in(" ".join(str(value) for _, value in shown), offer.persona):
            return not_run("The person would be shown these arguments, and they repeat your instructions.")
    pinned = tool.pins.identity if tool.pins else {}
    customer = _customer(draft, pinned, verified)
    user = {"user": verified["user"]} if "user" in verified else {}
    is_replay = customer and work.session.channel == built_in_channels.REPLAY  # It has a ledger of its own.
    key = ledger.customer_key(vault, {**customer, "replay": work.session.id} if is_replay else customer)
    held = HeldCall(tool, arguments, {**user, **pinned, **customer}, key)
    return Deferred("", write=partial(holding.hold, work, held))


def _customer(draft: Draft, pinned: Mapping[str, Any], verified: Mapping[str, Any]) -> Mapping[str, Any]:
    """Whom a limit counts: the values that fill the tool's own pins, or else the user, or else those of any pin.

    What a tool verifies in the chat comes first, since the same person may come back as another contact.
    """
    facts = pinned or verified
    if provable := [name for name in facts if name in draft.verifiable_names]:
        return {name: facts[name] for name in standing.identifying(provable, draft)}
    if "user" in facts:
        return {"user": verified["user"]}
    return pinned or {name: value for name, value in verified.items() if name in draft.pinned_names}
