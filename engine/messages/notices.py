"""What a contact is told when there is no ordinary reply. A notice holds no internals."""

from collections.abc import Mapping
from pathlib import Path

from engine.base.languages import catalogue, code_of

CATALOGUE = catalogue(Path(__file__).parent / "wordings")

ABOUT_ACTIONS = ("awaiting_approval", "action_done", "action_not_done", "action_unknown")
"""These stand in for a reply that would have told what has become of an action."""

Overrides = Mapping[str, Mapping[str, str]]


def notice(key: str, language: str | None, default: str = "en", overrides: Overrides | None = None) -> str:
    """The text in the contact's language if there is one, else in the agent's, else in English."""
    texts = {**CATALOGUE[key], **(overrides or {}).get(key, {})}
    return texts.get(code_of(language)) or texts.get(default) or texts["en"]
