"""Random tables with spans, gaps and titles, and a reader of passages that finds out what each value stands under."""

import itertools
import random
import re
from dataclasses import dataclass, field

NAMES = ["Basic", "Comfort", "Touring", "Cargo", "Junior", "Winter", "Summer", "Weekend", "Member", "Guest"]
MEASURES = ["Rate", "Deposit", "Range", "Load", "Surcharge", "Discount", "Length", "Width"]
SYLLABLES = ["lo", "ra", "mi", "tu", "ven", "sol", "ka", "dor", "ne", "bri"]


@dataclass(eq=False)
class Box:
    """A cell. Where it spans, the same object is in each place that it covers."""

    value: str | int = ""
    rows: int = 1
    columns: int = 1

    @property
    def text(self):
        return str(self.value)


@dataclass
class Drawn:
    title: str
    header_rows: int
    rows: list[list[Box]]
    is_marked: bool
    """Whether the file is to say which rows are the header, where its format can."""
    facts: list[tuple[str, str, str]] = field(default_factory=list)
    """Each value with the key of its row, and its column's labels from top to bottom."""

    @property
    def width(self):
        return len(self.rows[0])

    def places(self):
        """Each place as its row, its column, its box, and whether the box begins there."""
        seen = set()
        for row, boxes in enumerate(self.rows):
            for column, box in enumerate(boxes):
                yield row, column, box, box not in seen
                seen.add(box)

    def without_spans(self):
        """Texts for a format that cannot merge: a label stands in its first place, and a value in each."""
        texts = [[""] * self.width for _ in self.rows]
        for row, column, box, begins in self.places():
            texts[row][column] = box.text if begins or row >= self.header_rows else ""
        return texts


def draw(seed, most_rows=60, most_tables=2, long_cells=True):
    chance = random.Random(seed)
    numbers = itertools.count(10_001)
    words = ("".join(each).title() for each in chance.sample(list(itertools.product(SYLLABLES, repeat=4)), 400))
    count = chance.randint(1, most_tables)
    return [_table(chance, numbers, words, most_rows, long_cells) for _ in range(count)]


def _table(chance, numbers, words, most_rows, long_cells):
    has_corner = chance.random() < 0.3
    names = chance.sample(NAMES, chance.randint(2, 4))
    if chance.random() < 0.5:
        measures = chance.sample(MEASURES, chance.randint(2, 3))
        key = Box("" if has_corner else "Model", rows=2)
        groups = [box for name in names for box in [Box(name, columns=len(measures))] * len(measures)]
        rows = [[key, *groups], [key, *(Box(measure) for _ in names for measure in measures)]]
        labels = [f"{name} {measure}" for name in names for measure in measures]
    else:
        rows, labels = [[Box("" if has_corner else "Model"), *map(Box, names)]], names
    title = f"Rates at {next(words)}" if chance.random() < 0.5 else ""
    table = Drawn(title, len(rows), rows, chance.random() < 0.5)
    for number in range(chance.choice([2, 3, 8, most_rows])):
        above = rows[-1] if number > 1 else None
        row = [Box(next(words))]
        for column in range(1, len(labels) + 1):
            luck = chance.random()
            if above and luck < 0.1 and above[column].value and above[column].columns == 1:
                above[column].rows += 1
                row.append(above[column])
            elif above and column > 1 and luck < 0.15 and row[-1].value and row[-1].rows == 1:
                row[-1].columns += 1
                row.append(row[-1])
            elif number and column > 1 and luck < 0.3:
                row.append(Box())
            elif long_cells and number > 3 and luck > 0.995:
                row.append(Box(" ".join(f"See clause {next(numbers)} of the terms." for _ in range(80))))
            else:
                row.append(Box(next(numbers)))
        rows.append(row)
        for label, box in zip(labels, row[1:], strict=True):
            table.facts += [(value, row[0].text, label) for value in re.findall(r"\d{5}", box.text)]
        if number and chance.random() < 0.08:
            rows.append([Box() for _ in row])
    return table


def facts_in(text):
    """What a passage says, in the form of `Drawn.facts`. It knows pipe tables, and lines of `label: value`."""
    lines = text.split("\n")
    header = None
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if not line.startswith("|"):
            header = None
            label, _, value = line.rpartition(": ")
            yield from ((each, lines[0].rpartition(": ")[2], label) for each in re.findall(r"\d{5}", value))
            continue
        cells = [cell.strip().strip("*") for cell in line.strip("|").split("|")]
        if re.fullmatch(r"[|\s-]+", following) and "-" in following:
            header = cells
        for label, cell in zip(header or [""] * len(cells), cells, strict=True):
            yield from ((each, cells[0], label) for each in re.findall(r"\d{5}", cell))
