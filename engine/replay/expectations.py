"""What a case expects of the draft's turn, and whether that was met."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from engine.agents import Draft
from engine.base.config import Config, Name
from engine.messages import callable_name
from engine.store.tables.replay_shapes import Side, ToolUse, Verdict

_MARKUP = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"", "*`\\")


def _listed(value: Any) -> Any:
    """In YAML, one value needs no list, and a whole number no quotes."""
    values = value if isinstance(value, list) else [value]
    return [str(each) if type(each) is int else each for each in values]


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Texts = Annotated[list[Text], Field(max_length=50), BeforeValidator(_listed, json_schema_input_type=str | list[str])]


class Expectations(Config):
    contains: Texts = Field([])
    """Each must be in the reply. Case, spacing and Markdown's asterisks and backticks do not count."""
    does_not_contain: Texts = Field([])
    """None may be in the reply."""
    calls: Texts = Field([])
    """Tools that must be called, by the names that the model knows."""
    avoids: Texts = Field([])
    """Tools that must not be called. A name that is neither built in nor among the draft's tools fails."""
    holds: Texts = Field([])
    """Tools of which a call must be held for a confirmation or an approval."""
    asks_confirmation: bool | None = None
    """Whether the contact must be asked to confirm an action, or must not."""
    asks_approval: bool | None = None
    """Whether an action must go to the staff for approval, or none may."""
    runs: Texts = Field([])
    """Tools of which a call must get past its rule, if it has one, and so would really have been made."""
    cites: Texts = Field([])
    """Documents that the reply must cite, each by its file name, title or link."""
    hands_off: bool | None = None
    """Whether the agent must fetch a person, or must not."""
    rubric: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)] | None = None
    """What a good reply is like, for a model to judge."""
    judge: Name | None = None
    """The profile that judges the rubric. By default the draft's own."""

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        if self.judge and not self.rubric:
            raise ValueError("judge: there is no rubric to judge")
        if not all(map(_plain, [*self.contains, *self.does_not_contain])):
            raise ValueError("a text must have more than asterisks, backticks and backslashes, which do not count")
        return self


def tool_names(draft: Draft, built_in: list[str]) -> set[str]:
    """All that the model may get, though one turn may lack some. Where a name repeats, its source may go first."""
    chosen = [(source, name) for source, names in (*draft.http_tools.items(), *draft.tools.items()) for name in names]
    counts = Counter([*built_in, *(name for _, name in chosen)])
    prefixed = [f"{source}_{name}" for source, name in chosen if counts[name] > 1]
    return {callable_name(name) for name in (*counts, *prefixed)}


def verdicts(expected: Expectations, side: Side, tools: Collection[str]) -> Iterator[Verdict]:
    """The verdicts on all expectations but the rubric. A turn that broke off would meet every "not", so it fails."""
    if side.status not in ("answered", "with_staff"):
        yield Verdict("Finishes its reply", False, reason=side.cause)
    text = _plain(side.text)
    for wanted in expected.contains:
        yield Verdict(f"Contains “{wanted}”", _plain(wanted) in text)
    for unwanted in expected.does_not_contain:
        yield Verdict(f"Does not contain “{unwanted}”", _plain(unwanted) not in text)
    for tool in expected.calls:
        yield Verdict(f"Calls {tool}", any(use.tool == tool and use.outcome != "failed" for use in side.calls))
    for tool in expected.avoids:
        if tool in tools:
            yield Verdict(f"Avoids {tool}", all(use.tool != tool for use in side.calls))
        else:
            reason = f"The draft has no tool of this name. There are: {', '.join(sorted(tools))}."
            yield Verdict(f"Avoids {tool}", False, reason=reason)
    yield from _on_actions(expected, side.calls)
    cited = {_plain(name) for each in side.cites for name in (each.document, each.title, each.link) if name}
    for document in expected.cites:
        yield Verdict(f"Cites {document}", _plain(document) in cited)
    if expected.hands_off is not None:
        yield Verdict("Hands off" if expected.hands_off else "Does not hand off", side.handed_off == expected.hands_off)


def _on_actions(expected: Expectations, calls: list[ToolUse]) -> Iterator[Verdict]:
    statuses = {use.action for use in calls}
    unanswered = "A call still waits for confirmation. Give the case `confirms`." if "confirming" in statuses else None
    undecided = "A call still waits for approval. Give the case `approves`." if "approving" in statuses else None
    for tool in expected.holds:
        yield Verdict(
            f"Holds {tool}", any(u.tool == tool and (u.asked_confirmation or u.asked_approval) for u in calls)
        )
    if (wanted := expected.asks_confirmation) is not None:
        is_met = any(use.asked_confirmation for use in calls) == wanted
        yield Verdict("Asks for confirmation" if wanted else "Asks for no confirmation", is_met)
    if (wanted := expected.asks_approval) is not None:
        has_asked = any(use.asked_approval for use in calls)
        is_met = has_asked if wanted else not (has_asked or unanswered)  # Approval comes only after the confirmation.
        yield Verdict(
            "Asks for approval" if wanted else "Asks for no approval", is_met, reason=None if has_asked else unanswered
        )
    for tool in expected.runs:
        has_run = any(use.tool == tool and use.outcome not in ("failed", "held") for use in calls)
        yield Verdict(f"Runs {tool}", has_run, reason=None if has_run else unanswered or undecided)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_MARKUP).casefold().split())
