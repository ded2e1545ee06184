"""Tools that verify a person in the chat. Their answers set verified values, and the model's words never do."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from engine.actions import decisions
from engine.agents import Draft, Freezer, Outside, Verifier
from engine.base.paths import value_at
from engine.errors import Invalid, TooMany, Unavailable
from engine.messages import Verification
from engine.sessions import Locked, Work, presentations
from engine.store import Store, resources
from engine.tools import HttpApi, McpConnections, Result, Tool
from engine.tools.toolbox import UNREACHABLE, fit_to_store, not_run
from engine.turns import Ability, Deferred, Offer
from engine.usage import Quota, quotas
from engine.verification import answers, attempts, problems, standing

PROMPT = (
    "These tools verify who the person is: {}. Call one only with what the person has given you, since attempts are "
    "limited. The server reads its answer, and tells you whether they are verified."
)
VERIFIED = "The person is verified, and the tools that need that are now offered."
ALONE = "The organisation's earlier record of this contact may be another person's, so it does not count meanwhile."
CONTRADICTED = "This conversation belongs to another verified person, and stays theirs."
LAPSED = "The person's verification has run out. They must be verified again for the tools that need it."


class Verifiers(Ability):
    name = "verification"

    def __init__(self, store: Store, connections: McpConnections) -> None:
        self._store = store
        self._connections = connections

    def is_on(self, draft: Draft) -> bool:
        return bool(draft.verification)

    def freeze(self, freezer: Freezer, draft: Draft) -> None:
        for source, verifiers in draft.verification.items():
            api = resources.without_secrets(freezer.conn, HttpApi, source) if source in draft.http_tools else None
            for name, verifier in verifiers.items():
                freezer.problems += problems.of_settings(draft, source, name, verifier)
                if api and name in draft.http_tools[source] and name in api.tools:
                    parameters = api.tools[name].parameters()
                    freezer.problems += problems.of_arguments(draft, source, name, parameters, verifier)

    async def inspect(self, agent: str, live: Draft | None, draft: Draft) -> Outside:
        """A server that is down stops no publish. A call that then lacks its claim does not run."""
        found = Outside()
        for server in (server for server in draft.verification if server in draft.tools):
            listed = await self._connections.listed(server) or {}
            for name, verifier in draft.verification[server].items():
                if name in listed:
                    found.problems += problems.of_arguments(draft, server, name, listed[name].input_schema, verifier)
        return found

    async def adjust(self, work: Work, offer: Offer) -> Offer:
        draft, session = work.snapshot.draft, work.session
        tools, names = [], []
        for tool in offer.tools:
            if not (verifier := draft.verifier(tool.source, tool.name)):
                tools.append(tool)
            elif standing.is_possible_in(session):
                tools.append(replace(tool, run=partial(self._attempt, work, tool, verifier), alone=True))
                names.append(tool.alias or tool.name)
        prompt = "\n\n".join(filter(None, (offer.prompt, PROMPT.format(", ".join(names)) if names else "")))
        has_lapsed = session.verification and not standing.in_force(session, draft, time.time())
        facts = {**offer.facts, "verification": LAPSED if has_lapsed else ""}
        return replace(offer, prompt=prompt, tools=tools, facts=facts)

    async def _attempt(self, work: Work, tool: Tool, verifier: Verifier, arguments: dict[str, Any]) -> Result:
        claim = value_at(arguments, verifier.claim)
        if type(claim) not in (str, int) or not str(claim).strip():
            return not_run(f"{verifier.claim} must be a text or a whole number.")
        limits = attempts.limits(work.session, tool.source, tool.name, verifier, str(claim))
        try:
            await self._store.write(quotas.use, limits)
        except (TooMany, Unavailable) as refusal:
            return not_run(refusal.message)
        result = fit_to_store(await tool.run(arguments))  # What `write` gives is stored as it is.
        if result == not_run(UNREACHABLE):
            return Deferred("", write=lambda locked: _given_back(locked, limits, result))
        if result.error:
            return result
        fields, own = answers.fields_of(result, verifier), tool.pins.without_pins(arguments) if tool.pins else arguments
        result = replace(result, data={**(result.data or {}), "answer": fields}, answer=None)
        try:
            values = answers.proven(verifier, fields, own, work.snapshot.draft.attributes)
        except Invalid as unproven:
            return answers.remarked(result, f"The person is not verified by this. {unproven.message}")
        made = partial(Verification, tool.source, tool.name, values, dict(tool.pins.identity) if tool.pins else {})

        def write(locked: Locked) -> Result:
            verification = made(locked.now, locked.now + verifier.minutes * 60)
            return _given_back(locked, limits, _verify(locked, work, verification, result))

        return Deferred("", write=write)


def _verify(locked: Locked, work: Work, verification: Verification, result: Result) -> Result:
    draft = work.snapshot.draft
    stored = standing.stored(locked.conn, locked.session, draft)
    known = standing.with_verification(stored, verification, draft)
    if known.check == "contradicted":
        return replace(result, text=f"The person is not verified by this. {CONTRADICTED}", images=())
    locked.session.verification = verification
    cancelled = decisions.cancel_of_others(locked, lambda whose: known.bears_out(whose) or stored.bears_out(whose))
    presentations.withdraw(locked, work, {each.id for each in cancelled})
    lines = [VERIFIED, *([ALONE] if known.check == "alone" else [])]
    lines += [f"Your call of {each.called_as} was for someone else, and is cancelled. Say so." for each in cancelled]
    return answers.remarked(replace(result, data={**result.data, "verification": verification}), " ".join(lines))


def _given_back(locked: Locked, limits: list[Quota], result: Result) -> Result:
    quotas.give_back(locked.conn, limits, 1)
    return result
