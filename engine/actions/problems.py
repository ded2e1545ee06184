"""What is wrong with a tool's rule, in words that say how to mend it."""

from collections.abc import Iterator

from engine.actions.confirmation import PLACEHOLDER
from engine.agents import Rule
from engine.tools.pins import schemas
from engine.tools.pins.schemas import Schema


def of_rule(source: str, tool: str, parameters: Schema, rule: Rule) -> Iterator[str]:
    fields = list(schemas.fields(schemas.plain(parameters)))
    shown = PLACEHOLDER.findall(rule.confirm) if isinstance(rule.confirm, str) else []
    for path in dict.fromkeys([*shown, *rule.amounts]):
        found = [each for each in fields if each.path == path]
        types = {
            name for each in found for form in each.schema.get("anyOf", [each.schema]) for name in schemas.types(form)
        }
        if not found:
            yield f"actions: the tool {tool!r} of {source!r} has no argument named {path!r}"
        elif all(each.in_list for each in found):
            yield f"actions: {path!r} of the tool {tool!r} stands in a list, so it has no single value"
        elif path in rule.amounts and types and types.isdisjoint({"number", "integer", "string"}):
            yield f"actions: {path!r} of the tool {tool!r} is no number, so it cannot be an amount"
