"""What a benchmark is handed: rounds, scratch folders, and the report."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.bench.report import Report


@dataclass
class Bench:
    name: str
    rounds: int
    server_core: int
    """Kept free for the server under test. All else runs on the other cores."""
    scratch: Path
    report: Report
    data: Path | None = None
    """A folder with public sets, which the project does not hold."""

    def folder(self):
        """A new, empty one."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    async def compare(self, contenders, *, once=False):
        """Measure each contender once a round, in alternating order, and print a table.

        `contenders` maps a name to an async function that gives `{label: figure}`.
        The result is the medians, as `{name: {label: figure}}`.
        """
        samples = {name: defaultdict(list) for name in contenders}
        for number in range(1 if once else self.rounds):
            for name in reversed(contenders) if number % 2 else contenders:
                for label, figure in (await contenders[name]()).items():
                    samples[name][label].append(figure)
        _print_table(samples)
        return {name: {label: median(some) for label, some in found.items()} for name, found in samples.items()}

    def target(self, label, figure, *, at_least=None, at_most=None):
        met = figure >= at_least if at_most is None else figure <= at_most
        bound = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
        self.report.add(self.name, label, _short(figure), bound, "met" if met else "MISSED")


def percentile(figures, percent):
    return sorted(figures)[(len(figures) - 1) * percent // 100]


def _print_table(samples):
    labels = list(dict.fromkeys(label for found in samples.values() for label in found))
    rows = [["", *samples], *([label, *(_cell(found.get(label)) for found in samples.values())] for label in labels)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  " + "   ".join(map(str.ljust, row, widths)).rstrip())


def _cell(figures):
    return f"{_short(median(figures))} ({_short(min(figures))} to {_short(max(figures))})" if figures else ""


def _short(figure):
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
