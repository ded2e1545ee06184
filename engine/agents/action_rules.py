"""The rules that hold a tool's calls until they may run."""

from typing import Annotated

from pydantic import Field, StringConstraints

from engine.base.config import Config, ToolName

QuestionText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Threshold(Config):
    argument: ToolName
    """The amount. A field inside an argument is written `refund.amount`."""
    above: float = Field(ge=0)
    """Compared with this call's amount plus the tool's sum of the last 24 hours, for that customer or session."""


class ActionLimit(Config):
    argument: ToolName | None = None
    """The amount that is summed. Without it, calls are counted."""
    at_most: float = Field(ge=0)
    """For each verified customer, over all their sessions."""
    days: float = Field(gt=0, le=3660)
    """How far back calls count."""


class Rule(Config):
    confirm: bool | QuestionText = False
    """The contact is asked first. A text is the question, with arguments in braces: `Refund {amount} EUR?`."""
    approve: bool | Threshold = False
    """The staff must approve every call, or those above a threshold."""
    limit: ActionLimit | None = None
    """Calls beyond it are refused, whoever agrees."""

    @property
    def holds(self) -> bool:
        """A rule that asks for nothing says that the team lets the tool run freely."""
        return self.may_wait or self.limit is not None

    @property
    def may_wait(self) -> bool:
        return bool(self.confirm or self.approve)

    @property
    def amounts(self) -> list[str]:
        """The arguments that it sums."""
        named = (
            self.approve.argument if isinstance(self.approve, Threshold) else None,
            self.limit and self.limit.argument,
        )
        return list(dict.fromkeys(name for name in named if isinstance(name, str)))


SourceRules = dict[ToolName, Rule]
