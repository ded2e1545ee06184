"""Finding text in a column, whatever its case. SQLite's own `lower` and `LIKE` know the case of ASCII alone."""

import re

from sqlalchemy import ColumnElement


def contains(column: ColumnElement[str], text: str) -> ColumnElement[bool]:
    return column.icontains(text, autoescape=True) if text.isascii() else column.regexp_match(pattern(text))


def pattern(text: str) -> str:
    """A regular expression for the text in any case, which both databases read alike."""
    spellings = ({each for each in (letter, letter.lower(), letter.upper()) if len(each) == 1} for letter in text)
    return "".join(f"[{''.join(sorted(its))}]" if len(its) > 1 else re.escape(its.pop()) for its in spellings)
