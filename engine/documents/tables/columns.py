"""The types of a sheet's columns, and each cell's value for comparing. A value that is in doubt is left without one."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from engine.documents.jobs import Column
from engine.documents.tables import values, vocabulary
from engine.documents.tables.grid import Cell
from engine.documents.tables.values import Amount

MOST_CHOICES = 12
_LONGEST_EXAMPLE = 40
_SAMPLE = 200
_SCALES: list[dict[str, float]] = [
    {"mg": 0.001, "g": 1, "kg": 1000, "t": 10**6},
    {"mm": 1, "cm": 10, "m": 1000, "km": 10**6},
    {"ml": 1, "cl": 10, "l": 1000},
    {"min": 1, "minutes": 1, "h": 60, "hours": 60},
]
_BRACKETED = re.compile(r"[(\[]([^()\[\]]+)[)\]]$")
_ACCENT = re.compile("[\u0300-\u036f]")

Values = list[float | None]
T = TypeVar("T")


def folded(text: str) -> str:
    """Text as it is compared: without case, accents and runs of spaces."""
    plain = text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return " ".join(plain.split())


def converted(number: float, unit: str, wanted: str) -> float | None:
    """The number in the wanted unit, if the two can be compared."""
    one, other = sorted((unit, wanted))
    if one == other or (one, other) == ("$", "USD") or (len(one) > 2 and other == f"{one}s"):
        return number
    scale = next((scale for scale in _SCALES if unit in scale and wanted in scale), None)
    return round(number * scale[unit] / scale[wanted], 9) if scale else None


def decimal_mark(cells: Iterable[Cell]) -> str | None:
    """The mark that all these cells use, as far as they show it."""
    amounts = (values.amount(cell.text) for cell in cells if cell.value is None)
    return _agreed(amount.readings for amount in amounts if amount)


def typed(label: str, cells: Sequence[Cell], usual_mark: str | None) -> tuple[Column, Values]:
    """A date counts as its day's number, and yes and no as 1 and 0. `usual_mark` is that of the whole table."""
    counts = Counter(cell.text for cell in cells if cell.text)
    sample = [cell for cell in cells[:: len(cells) // _SAMPLE + 1] if cell.text] or [c for c in cells if c.text]
    kinds = Counter(_kind(cell) for cell in sample if not vocabulary.INSTEAD_OF_A_VALUE.fullmatch(cell.text))
    kind = next((kind for kind, count in kinds.items() if count * 2 >= kinds.total() and kind != "text"), "text")
    unit = ""
    found: Values = [None] * len(cells)
    if kind == "number":
        unit, found = _numbers(label, cells, usual_mark)
    elif kind == "date":
        found = _days(cells)
    elif kind == "yes/no":
        found = [flag(cell.text) for cell in cells]
    is_listed = kind == "text" and len(counts) <= MOST_CHOICES and all(len(text) <= _LONGEST_EXAMPLE for text in counts)
    shown = [text[:_LONGEST_EXAMPLE] for text, _ in counts.most_common(MOST_CHOICES if is_listed else 2)]
    unclear = sum(1 for cell, value in zip(cells, found, strict=True) if cell.text and value is None and kind != "text")
    return Column(label, kind, unit, shown, is_listed, unclear), found


def first_ambiguous(cells: Sequence[Cell], found: Values) -> str | None:
    """The first text that has no value because it can be read in two ways."""
    for cell in (cell for cell, value in zip(cells, found, strict=True) if value is None and cell.value is None):
        amount = values.amount(cell.text)
        if len({*(amount.readings if amount else values.days(cell.text)).values()}) > 1:
            return cell.text
    return None


def are_day_numbers(column: Column, found: Values) -> bool:
    """Whether these look like dates that have lost their format, and show how Excel counts the days since 1900."""
    is_plain = column.kind == "number" and not column.unit
    is_named_so = is_plain and any(found) and vocabulary.DATE.search(column.name)
    return bool(is_named_so) and all(30_000 < number < 60_000 for number in found if number)


def flag(text: str) -> float | None:
    return 1.0 if vocabulary.YES.fullmatch(text) else 0.0 if vocabulary.NO.fullmatch(text) else None


def _kind(cell: Cell) -> str:
    if flag(cell.text) is not None:
        return "yes/no"
    if isinstance(cell.value, datetime.date) or values.days(cell.text):
        return "date"
    return "number" if isinstance(cell.value, float) or values.amount(cell.text) else "text"


def _agreed(all_readings: Iterable[Mapping[str, object]]) -> str | None:
    """The one way of reading for which some values speak, and none against."""
    ways = {next(iter(readings)) for readings in all_readings if len(readings) == 1}
    return ways.pop() if len(ways) == 1 else None


def _chosen(readings: Mapping[str, T], way: str | None) -> T | None:
    distinct = set(readings.values())
    return distinct.pop() if len(distinct) == 1 else readings.get(way or "")


def _days(cells: Sequence[Cell]) -> Values:
    readings = [{} if isinstance(cell.value, datetime.date) else values.days(cell.text) for cell in cells]
    order = _agreed(readings)
    days = (
        cell.value if isinstance(cell.value, datetime.date) else _chosen(each, order)
        for cell, each in zip(cells, readings, strict=True)
    )
    return [float(day.toordinal()) if day else None for day in days]


def _numbers(label: str, cells: Sequence[Cell], usual_mark: str | None) -> tuple[str, Values]:
    amounts = [_amount(cell) for cell in cells]
    bracketed = _BRACKETED.search(label)
    stated = values.currency_in(label) or (values.unit(bracketed[1]) if bracketed else "")
    units = Counter(amount.unit for amount in amounts if amount)
    currency = next((unit for unit, _ in units.most_common() if values.is_currency(unit)), "")
    if not (stated and (values.is_currency(stated) or vocabulary.UNIT.fullmatch(stated))):
        stated = currency  # A bare number among prices is a price too. Among weights it may be grams or kilograms.
    unit = stated or next((unit for unit, _ in units.most_common(1)), "")
    is_money = values.is_currency(unit) or bool(vocabulary.MONEY.search(label))
    mark = _mark([amount for amount in amounts if amount], usual_mark, is_money)
    found: Values = []
    for amount in amounts:
        number = _chosen(amount.readings, mark) if amount else None
        found.append(converted(number, amount.unit or stated, unit) if amount and number else number)
    return unit, found


def _amount(cell: Cell) -> Amount | None:
    amount = values.amount(cell.text) if cell.text else None
    if isinstance(cell.value, float):
        return Amount(dict.fromkeys(".,", cell.value), amount.unit if amount else values.currency_in(cell.text), 0)
    return amount


def _mark(amounts: Sequence[Amount], usual_mark: str | None, is_money: bool) -> str | None:
    """The decimal mark by which `1.299` and `1,299` are read in this column, if anything tells."""
    telling = [amount for amount in amounts if len(amount.readings) == 1]
    doubtful = [amount.readings for amount in amounts if len(set(amount.readings.values())) > 1]
    mark = _agreed(amount.readings for amount in telling) if telling else usual_mark
    if not (is_money and doubtful):
        return mark
    if not telling and any(not amount.decimals and amount.readings["."] >= 100 for amount in amounts):
        marks = {max(each, key=lambda mark: abs(each[mark])) for each in doubtful}  # Beside 899, 1.299 is no fraction.
        return marks.pop() if len(marks) == 1 else None
    # Few prices have three decimals, so one is read so only beside another that surely has them.
    gives_fraction = mark and any(each[mark] == min(each.values(), key=abs) for each in doubtful)
    are_usual = any(amount.decimals > 2 and next(iter(amount.readings.values())) % 1 for amount in telling)
    return None if gives_fraction and not are_usual else mark
