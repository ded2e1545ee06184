"""The style sheets that a style sheet imports."""

import re
from collections.abc import Mapping

_COMMENT = re.compile(r"/\*.*?(\*/|\Z)", re.DOTALL)
_IMPORT = re.compile(
    r"""@import\s*+(?:url\(\s*+)?(?:"([^"]{1,2000})"|'([^']{1,2000})'|([^\s"'()]{1,2000}+))\s*+\)?"""
    r"""\s*+(?:all|screen|layer(?:\([\w.-]*\))?)?\s*+(?:;|\Z)""",
    re.IGNORECASE,
)
"""One that holds only in print or on some screens does not count."""
_FONT_SERVICE = re.compile(r"(https?:)?//fonts\.")


def may_hide(address: str) -> bool:
    return not _FONT_SERVICE.match(address)


def addresses(css: str) -> list[str]:
    found = _IMPORT.finditer(_COMMENT.sub("", css)) if "@import" in css else ()
    return list(dict.fromkeys(filter(may_hide, map(_address, found))))


def filled_in(css: str, texts: Mapping[str, str]) -> str:
    """Each text takes the place of the first import of it. An import without a text stays."""
    if not texts or "@import" not in css:
        return css
    left = dict(texts)
    return _IMPORT.sub(
        lambda found: left.pop(_address(found), "") if _address(found) in texts else found[0], _COMMENT.sub("", css)
    )


def _address(found: re.Match[str]) -> str:
    return found[1] or found[2] or found[3]
