"""What a reply carries beside its text: choices and cards. Its files are attachments, as in any message."""

from msgspec import Struct

MOST_CHOICES = MOST_CARDS = 10
LONGEST_LABEL = 60
LONGEST_TITLE, LONGEST_CARD_TEXT = 100, 200
"""All of these are within what each platform's buttons and cards take."""


class Choice(Struct, frozen=True):
    id: str
    label: str
    """Plain text."""


class Card(Struct, frozen=True, omit_defaults=True):
    title: str
    """Plain text, like `text`."""
    text: str = ""
    image: str | None = None
    link: str | None = None


class Parts(Struct, frozen=True, omit_defaults=True):
    choices: tuple[Choice, ...] = ()
    cards: tuple[Card, ...] = ()


class Presentation(Struct, frozen=True, omit_defaults=True):
    """What a tool's result adds to the reply. The turn then ends, without a further request to the model."""

    text: str = ""
    labels: tuple[str, ...] = ()
    cards: tuple[Card, ...] = ()
    confirms: bool = False
    """The text asks the contact to confirm an action."""


class Question(Struct, frozen=True, omit_defaults=True):
    """A reply's choices, for as long as one can be pressed."""

    reply_id: str
    choices: tuple[Choice, ...]
    asked: str | None = None
    """In a group, the sender who may press."""
    confirms: bool = False
    is_latest: bool = False
    """Nothing has passed between that person and us since, so what they type next may be a press."""


class Cue(Struct, frozen=True, omit_defaults=True):
    """What the engine must know of a press, a prompt or a held call. The model never gets it."""

    pressed: bool = False
    awaits_outcome: bool = False
    """The turn waits for the session's running actions, and takes in their prompts, before it asks the model."""
    notice: str | None = None
    """Tells the contact a prompt's news if the agent does not."""
    always_notify: bool = False
    unsure_tool: str | None = None
    """The prompt reports an unknown outcome of this tool."""
    action: str | None = None
    """The action that it is about."""
