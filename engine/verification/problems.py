"""What is wrong with a draft's verifying tools, in words that say how to mend it."""

from collections.abc import Iterator

from engine.agents import Draft, Verifier
from engine.tools.pins import schemas
from engine.tools.pins.coverage import Coverage
from engine.tools.pins.schemas import Schema


def of_settings(draft: Draft, source: str, tool: str, verifier: Verifier) -> Iterator[str]:
    if not draft.allows(source, tool):
        yield f"verification: {tool!r} is not among the agent's tools of {source!r}"
    if draft.rule(source, tool).holds:
        yield f"verification: {tool!r} must answer at once, so take out its rule in actions; its attempts are limited"
    for name in verifier.sets:
        if name != "user" and (attribute := name.partition(".")[2]) not in draft.attributes:
            yield f"verification: the agent has no attribute named {attribute!r}"


def of_arguments(draft: Draft, source: str, tool: str, parameters: Schema, verifier: Verifier) -> Iterator[str]:
    paths = {each.path for each in schemas.fields(schemas.plain(parameters)) if not each.in_list}
    if verifier.claim not in paths:
        yield f"verification: the tool {tool!r} of {source!r} has no single argument named {verifier.claim!r}"
    for path in sorted(paths & verifier.success.keys()):
        yield f"verification: {path!r} is also an argument of {tool!r}, so it cannot show success"
    for path, pin in Coverage.of(tool, parameters, draft.pins.get(source, {})).pins.items():
        if pin.verified in verifier.sets:
            yield (
                f"verification: {path!r} of {tool!r} is pinned to {pin.verified}, which that tool is to verify, so no "
                "guest would get it: give it the pin {model: true}"
            )
