"""Numbers and dates as people type them. Text that can be read in two ways gives both readings."""

import datetime
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

_SIGNS = {"€": "EUR", "euro": "EUR", "euros": "EUR", "£": "GBP", "us$": "USD", "zł": "PLN", "₹": "INR", "fr.": "CHF"}
_CODES = "EUR USD GBP CHF JPY CNY CAD AUD NZD SEK NOK DKK PLN CZK HUF RON INR BRL MXN ZAR TRY AED SGD HKD KRW RUB"
_CURRENCIES = {each.lower(): each for each in (*_CODES.split(), "$", "¥", "₽", "₺", "₩", "R$", "kr", "Kč")} | _SIGNS
_CURRENCY = "|".join(map(re.escape, sorted(_CURRENCIES, key=len, reverse=True)))
_NAMED_CURRENCY = re.compile(rf"(?<![^\W\d_])({_CURRENCY})(?![^\W\d_])", re.IGNORECASE)

_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−])? ?(?P<before>{_CURRENCY})? ?(?P<late_sign>[-−])?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)(?:[.,][-–—]{1,2})?(?P<power>e[-+]\d\d?)?"
    r" ?(?P<after>[^\d\s.,:;()+–—-][^\d,;()]{0,15}?)?(?(open)\))",
    re.IGNORECASE,
)
_WITH_MARK = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}((,\d{3})+|(,\d\d)+,\d{3}|([ '’]\d{3})+))(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}((\.\d{3})+|([ '’]\d{3})+))(,\d+)?"),
}
_MOST_DIGITS = 15
"""A longer whole number is a code, and a float would lose its end."""
_PLAIN = str.maketrans("\xa0\u202f\u2009０１２３４５６７８９．，－％＄￥", "   0123456789.,-%$¥")

_TIME = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M|Z|[-+]\d\d:?\d\d)?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}")
_WITH_NAME = re.compile(r"(?:(\d\d?)\.?[ -]([a-z]{3,9})\.?|([a-z]{3,9})\.? (\d\d?)),?[ -](\d{4})", re.IGNORECASE)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Amount(NamedTuple):
    readings: dict[str, float]
    """By the decimal mark that is assumed. `1,299` has two that differ, `12` two that agree, and `9,5` has one."""
    unit: str
    """A currency as its code, anything else in lower case."""
    decimals: int
    """How many digits follow its last point or comma."""


@lru_cache(10_000)
def amount(text: str) -> Amount | None:
    if len(text) > 50 or not (found := _AMOUNT.fullmatch(text if text.isascii() else text.translate(_PLAIN))):
        return None
    digits, before, after = found["digits"], unit(found["before"] or ""), unit(found["after"] or "")
    if digits.isdecimal() and len(digits) > _MOST_DIGITS:
        return None
    sign = "-" if found["open"] or found["late_sign"] or found["sign"] in ("-", "−") else ""
    readings = {
        mark: float(sign + re.sub(f"[^\\d{mark}]", "", digits).replace(",", ".") + (found["power"] or ""))
        for mark, pattern in _WITH_MARK.items()
        if pattern.fullmatch(digits)
    }
    if before in ("$", "GBP") and len(readings) == 2 and "," in digits:  # Nobody writes $1,299 for a dollar and a bit.
        del readings[","]
    elif found["power"] and len(readings) == 2:  # What has a power of ten has no thousands.
        del readings["." if "," in digits else ","]
    last_mark = max(digits.rfind("."), digits.rfind(","))
    named = after if before == "$" and is_currency(after) else f"{before} {after}".strip()
    return Amount(readings, named, len(digits) - last_mark - 1 if last_mark >= 0 else 0) if readings else None


def unit(text: str) -> str:
    plain = text.strip().lower()
    return _CURRENCIES.get(plain) or plain.rstrip(".*")


def is_currency(name: str) -> bool:
    return name.lower() in _CURRENCIES


def currency_in(text: str) -> str:
    found = _NAMED_CURRENCY.search(text)
    return unit(found[1]) if found else ""


@lru_cache(10_000)
def days(text: str) -> dict[str, datetime.date]:
    """The date's readings, by what is assumed to come first: `day` or `month`. It is empty if the text is no date."""
    orders: dict[str, tuple[int, int, int]] = {}
    if found := _YEAR_FIRST.fullmatch(text):
        orders = dict.fromkeys(("day", "month"), (int(found[1]), int(found[2]), int(found[3])))
    elif found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        year += 0 if year > 99 else 2000 if year < 69 else 1900
        orders = {"day": (year, second, first)} | ({} if found[2] == "." else {"month": (year, first, second)})
    elif (found := _WITH_NAME.fullmatch(text)) and (month := (found[2] or found[3])[:3].lower()) in _MONTHS:
        orders = dict.fromkeys(("day", "month"), (int(found[5]), _MONTHS.index(month) + 1, int(found[1] or found[4])))
    readings = {}
    for order, numbers in orders.items():
        with suppress(ValueError):
            readings[order] = datetime.date(*numbers)
    return readings
