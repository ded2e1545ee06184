"""What lies behind a text, as far as its file tells."""

from enum import StrEnum


class Backdrop(StrEnum):
    WHITE = "white"
    """White text on it is hidden, and is left out."""
    COLOUR = "colour"
    UNKNOWN = "unknown"
    """White text on it is read, and the document's note says so."""
