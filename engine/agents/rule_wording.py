"""A tool's rule, and what a change of it gives up, as a person reads them."""

from engine.agents.action_rules import ActionLimit, Rule, Threshold
from engine.agents.wording import in_words


def of_rule(rule: Rule | None) -> str:
    """Empty if there is none."""
    if rule is None:
        return ""
    lines = []
    if rule.confirm:
        lines.append("The contact confirms" + ("." if rule.confirm is True else f": “{rule.confirm}”"))
    if isinstance(rule.approve, Threshold):
        above = f"{rule.approve.argument} is above {in_words(rule.approve.above)}"
        lines.append(f"The staff approve once the sum of {above} in 24 hours.")
    elif rule.approve:
        lines.append("The staff approve every call.")
    if rule.limit:
        lines.append(_of_limit(rule.limit))
    return "\n".join(lines) or "It runs freely."


def given_up(was: Rule, now: Rule) -> str | None:
    names = {"confirm": "the contact's confirmation", "approve": "the staff's approval", "limit": "a limit"}
    lost = [name for part, name in names.items() if getattr(was, part) and not getattr(now, part)]
    return f"The tool then runs without {' or '.join(lost)}." if lost else None


def _of_limit(limit: ActionLimit) -> str:
    what = f"The sum of {limit.argument}" if limit.argument else "The number of calls"
    period = f"{in_words(limit.days)} day{'' if limit.days == 1 else 's'}"
    return f"{what} is at most {in_words(limit.at_most)} for each customer in {period}."
