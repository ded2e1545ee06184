"""Finds what a browser or a platform would take for a link, and removes those that lead to other hosts than allowed.

Text is judged word by word, and not by a Markdown parser: parsers differ, and platforms add links of their own.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from urllib.parse import urlsplit

from engine.turns.guards.persona import UNSPACED

_RESERVED = ("example", "test", "invalid", "localhost", "local", "internal", "onion")
_PAUSES = "，、。！？；"

# Every repeat is possessive or bounded, so that no word takes more than linear time.
_LETTER = rf"[^\W_{UNSPACED}]"
_LABEL = rf"(?:{_LETTER}(?:[-_]*+{_LETTER})*+|[{UNSPACED}]++)"
_EDGE = rf"(?:(?<!{_LETTER})(?={_LETTER})|(?<![{UNSPACED}])(?=[{UNSPACED}]))"
_SCHEME = r"[a-z0-9]{0,20}+://++|https?:(?=[\w/\\%])[/\\]*+|mailto:(?:[\w.+-]{1,64}+@)?|(?<![^(<:])//++"
_PATH = re.compile(
    rf"(?::\d++)?(?:[/?#](?:(?!://|https?:|www\.)[^\s<>()\[\]\"`|{_PAUSES}]|\([\w-]*+\))*+)?", re.IGNORECASE
)
_LINK = re.compile(
    rf"(?P<scheme>{_SCHEME})(?P<host>{_LABEL}(?:(?:[.．｡]|。(?=[a-z0-9])){_LABEL})*+)?"
    rf"|{_EDGE}(?P<name>{_LABEL}(?:\.{_LABEL})*+)",
    re.IGNORECASE,
)
_SCHEME_AT_END = re.compile("https?:|mailto:", re.IGNORECASE)
_REST_OF_A_MAILBOX = re.compile(r"(?:\+[\w.]{1,64}+)?@[\w-]{1,64}+\.\w")
_GOES_ON = re.compile(r"[/?#:][\w/]|/")
_MAY_LINK = re.compile(r"[.:。．｡][^\s]|&|//")
_AUTHORITY = re.compile(r"(?:https?:[/\\]*+|//)([^/?#]*+)", re.IGNORECASE)
_OPEN_BRACKET = re.compile(r"<(?:https?:|//)[^<>]*+\Z", re.IGNORECASE)
"""Markdown lets spaces stand between angle brackets, so the URL may go on in the next word."""
_OTHER_TARGET = re.compile(r"\]\(<?(?!https?:|mailto:|tel:)[a-z][a-z0-9+.-]{0,30}:", re.IGNORECASE)
_MARKS = re.compile(r"[\\*~`]|(?<![^\W_])_++|_++(?![^\W_])")
_AROUND_A_LABEL = re.compile(r"\]\([^()]*+\)|\]\[[^][]*+\]|[][]")
_WORD = re.compile(r"[^ \t\r\n]+")
_LAST_BREAK = re.compile(r".*[ \t\r\n]", re.DOTALL)
_LAST_PAUSE = re.compile(f".*[{_PAUSES}]", re.DOTALL)
_BINDS = re.compile("[:/&]")
"""After one of these, a pause may be a part of a URL."""
_GONE = "\0"
"""Marks where a link stood. A model's text has no NUL."""
_AROUND_GONE = re.compile(r"\(<?\0>?\)|<\0>|\0")
_JSON_ESCAPE = re.compile(r"\\[nrt]")


def hosts_in(text: str) -> set[str]:
    """The hosts that a text names, be it prose or JSON."""
    words = _JSON_ESCAPE.sub(" ", text).replace("\\/", "/").split()
    return {host for word in words if _MAY_LINK.search(word) for _, _, host in _links(word)}


class LinkFilter:
    def __init__(self, is_allowed: Callable[[str], bool], notice: str) -> None:
        self._is_allowed = is_allowed
        self._notice = f"({notice})"
        self._held: list[str] = []
        self._is_bound = False
        self.removed: dict[str, None] = {}
        """The hosts of the removed links, in order."""

    def feed(self, text: str) -> str:
        """Gives the words that are complete. In Chinese and Japanese a clause is, unless a URL may have begun."""
        whole = _LAST_BREAK.match(text)
        if not whole:
            self._is_bound = self._is_bound or bool(_BINDS.search(text))
            if text.isascii() or self._is_bound or not (whole := _LAST_PAUSE.match(text)):
                self._held.append(text)
                return ""
        rest = text[whole.end() :]
        complete, self._held, self._is_bound = "".join(self._held) + whole[0], [rest], bool(_BINDS.search(rest))
        return self.whole(complete)

    def close(self) -> str:
        return self.whole("".join(self._held))

    def whole(self, text: str) -> str:
        return _WORD.sub(self._word, text) if _MAY_LINK.search(text) else text

    def allows(self, url: str) -> bool:
        """For a URL that stands alone, and so is read by no Markdown parser."""
        return self._passes(_in_ascii(urlsplit(url).hostname or ""))

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        if not _MAY_LINK.search(word):
            return word
        pieces: list[str] = []
        place = 0
        for start, end, host in _links(word):
            if not self._passes(host):
                pieces += word[place:start], _GONE
                place = end
        word = "".join(pieces) + word[place:]
        if self._hides_a_link(word):
            return self._notice
        return _AROUND_GONE.sub(lambda _: self._notice, word.replace("](\0", "] (\0").replace("](<\0", "] (<\0"))

    def _hides_a_link(self, word: str) -> bool:
        """Whether a browser would read a URL in another way, or a link comes about once the markup is rendered."""
        decoded = unicodedata.normalize("NFKC", html.unescape(word).replace(_GONE, " "))
        target = _MARKS.sub("", decoded if decoded.isprintable() else "".join(filter(str.isprintable, decoded)))
        is_disguised = any("@" in each or "%" in each for each in _AUTHORITY.findall(target))
        if is_disguised or _OPEN_BRACKET.search(target) or _OTHER_TARGET.search(target):
            return not self._passes("")
        readings = {decoded, target, _AROUND_A_LABEL.sub("", target)} - {word}
        return not all(self._passes(host) for each in readings for _, _, host in _links(each))

    def _passes(self, host: str) -> bool:
        if host and self._is_allowed(host):
            return True
        self.removed[host or "a disguised address"] = None
        return False


def _links(word: str) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the host of each. The host is empty if it cannot be told."""
    place = 0
    while found := _LINK.search(word, place):
        start, place = found.span()
        if found["scheme"]:
            host = _app(found["scheme"]) + _in_ascii(found["host"] or "")
            if not (found["host"] or any(map(str.isalnum, word[place : place + 50]))):
                continue
        elif not (host := _bare_host(found["name"])) or _is_in_an_email_address(word, start, place):
            place = _before_a_scheme(word, start, place)
            continue
        if path := _PATH.match(word, place := _before_a_scheme(word, start, place)):
            place = path.end()
        yield start, start + len(word[start:place].rstrip(".,;:!?*_~'")), host


def _app(scheme: str) -> str:
    """The scheme, if it is an app's own. It then counts as a part of the host, so that no web host vouches for it."""
    name, slashes, _ = scheme.lower().partition("://")
    return name + slashes if slashes and name and not name.endswith(("http", "https")) else ""


def _before_a_scheme(word: str, start: int, end: int) -> int:
    """Where to go on after a name, which may have run on into the next link, as in "see.https://"."""
    found = _SCHEME_AT_END.search(word, max(start + 1, end - 6), end + 3) if word.startswith(":", end) else None
    return found.start() if found else end


def _is_in_an_email_address(word: str, start: int, end: int) -> bool:
    is_domain = start > 1 and word[start - 1] == "@" and word[start - 2].isalnum()
    return bool(_REST_OF_A_MAILBOX.match(word, end)) or (is_domain and not _GOES_ON.match(word, end))


def _bare_host(name: str) -> str:
    """The host that platforms see in a name without a scheme, if they see one."""
    if "." not in name:
        return ""
    labels = _in_ascii(name).split(".")
    if len(labels) == 4 and all(re.fullmatch("0|[1-9][0-9]?|1[0-9][0-9]|2[0-4][0-9]|25[0-5]", each) for each in labels):
        return name
    for place in range(len(labels) - 1, 0, -1):
        ending = labels[place] if labels[place].startswith("xn--") else re.split("[-_]", labels[place])[0]
        if ending in _top_level_domains():
            return ".".join([*labels[:place], ending])
    return ".".join(labels) if labels[0] == "www" else ""


def _in_ascii(host: str) -> str:
    if host.isascii():
        return host.lower()
    labels = unicodedata.normalize("NFKC", host).lower().replace("。", ".").split(".")
    return ".".join(each if each.isascii() else f"xn--{each[:64].encode('punycode').decode()}" for each in labels)


@cache
def _top_level_domains() -> frozenset[str]:
    _, _, listed = files(__package__).joinpath("top_level_domains.txt").read_text().partition("\n")
    return frozenset((*listed.split(), *_RESERVED))
