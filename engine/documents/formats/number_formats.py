"""A value as Excel shows it under its number format.

Two things follow the viewer's settings in Excel, and would be ambiguous here. So thousands are not set apart, and a
whole date is written as 2027-03-04.
"""

import datetime
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)

Tokens = tuple[str, ...]


def number(value: float, style: str) -> tuple[str, float]:
    """The text, which is empty if the format hides it, and the value as shown: 19 for 19%."""
    tokens, sign = _section(value, _sections(style))
    exact = Decimal(f"{abs(value):.15g}") * 100 ** tokens.count("%")
    shown = float(exact) * (-1 if value < 0 else 1)
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    if any(token in "123456789" for token in tokens) and "/" in tokens:  # Such as eighths.
        tokens, places = ("General",), []
    if not places:
        general = f"{exact.normalize():f}"
        text = "".join(general if token.lower() in ("general", "@") else _literal(token) for token in tokens)
        return (sign + text.strip() if text.strip() else ""), shown
    first, last = places[0] - (places[0] > 0 and tokens[places[0] - 1] == "."), places[-1] + 1
    while tokens[last : last + 1] == (",",):
        exact, shown, last = exact / 1000, shown / 1000, last + 1
    before, after = ("".join(map(_literal, part)) for part in (tokens[:first], tokens[last:]))
    digits = _digits(exact, tokens[first:last])
    return " ".join(f"{sign if digits.strip('0.') else ''}{before}{digits}{after}".split()), shown


def text(value: str, style: str) -> str:
    sections = _sections(style)
    if len(sections) < 4 and "@" not in sections[-1]:
        return value
    return "".join(value if token.lower() in ("@", "general") else _literal(token) for token in sections[-1]).strip()


def moment(value: datetime.date | datetime.time | datetime.timedelta, style: str = "") -> str:
    """Without a format it has all the parts that are not zero."""
    tokens = [token.lower() for token in _sections(style)[0]]
    has = {token.strip("[]")[:1] for token in tokens if re.fullmatch(r"\[?[ymdhs]+\]?", token)}
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds or "s" in has else "")
    if isinstance(value, datetime.time):
        return f"{value:%H:%M:%S}" if value.second and has != {"h", "m"} else f"{value:%H:%M}"
    clock = moment(value.time(), style) if isinstance(value, datetime.datetime) else "00:00"
    if has and not has & {"y", "d"} and has & {"h", "s"}:
        return clock
    if not has or {"y", "d"} <= has:
        is_timed = "h" in has if has else clock != "00:00"
        return f"{value.year:04}-{value:%m-%d}" + (f" {clock}" if is_timed else "")
    names = {"%A": {"ddd", "dddd"} & {*tokens}, "%d": {"d", "dd"} & {*tokens}, "%B": "m" in has, "%Y": "y" in has}
    if "h" in has:
        return f"{value:%A} {clock}" if names["%A"] and not names["%d"] else f"{value:%d %B} {clock}"
    return value.strftime(" ".join(name for name, is_shown in names.items() if is_shown))


@lru_cache(1000)
def _sections(style: str) -> list[Tokens]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(style or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tuple(section) for section in sections]


def _section(value: float, sections: list[Tokens]) -> tuple[Tokens, str]:
    """The section for the value, and the sign that it does not write itself."""
    sign = "-" if value < 0 else ""
    if len(sections) > 1 and "@" in sections[-1]:
        sections = sections[:-1]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, section)), None) for section in sections]
    if any(conditions):
        for section, condition in zip(sections, conditions, strict=True):
            if not condition or _TESTS[condition[1]](value, float(condition[2])):
                return section, "" if {"-", "\\-", "(", "\\("} & {*section} else sign
        return ("General",), sign
    if value < 0 and len(sections) > 1:
        plus, minus = ("".join(map(_literal, section)).strip() for section in sections[:2])
        return sections[1], sign if plus == minus else ""  # A colour alone would be lost, so the number gets a minus.
    return sections[2 if value == 0 and len(sections) > 2 else 0], sign


def _literal(token: str) -> str:
    if len(token) == 1:
        return token
    match token[0]:
        case '"':
            return token.strip('"')
        case "\\":
            return token[1]
        case "[":
            return token[2:-1].partition("-")[0] if token[1] == "$" else ""
        case "_" | "*":
            return ""
    return token


def _digits(value: Decimal, tokens: Tokens) -> str:
    pattern = "".join(token for token in tokens if token in (*_DIGITS, ".", "/") or token.lower() in ("e+", "e-"))
    if "e" in pattern.lower():
        return f"{float(value):.{len(pattern.lower().partition('e')[0].partition('.')[2])}E}"
    if re.search(r"[?#]/[?#]", pattern):
        whole, part = divmod(Fraction(value).limit_denominator(10 ** len(pattern.rpartition("/")[2]) - 1), 1)
        return f"{whole or ''} {part or ''}".strip() or "0"
    point = tokens.index(".") if "." in tokens else len(tokens)
    decimals = [token for token in tokens[point:] if token in _DIGITS]
    whole_digits, _, fraction = f"{value.quantize(Decimal(10) ** -len(decimals), context=_ROUNDING):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    left, written = list(whole_digits.lstrip("0")), []
    for token in reversed(tokens[:point]):
        if token in _DIGITS:
            written.append(left.pop() if left else "0" * (token == "0"))
        elif token != ",":
            written.append(_literal(token))
    whole_part = "".join([*left, *reversed(written)])
    return f"{whole_part or 0}.{fraction}" if fraction else whole_part
