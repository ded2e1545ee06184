"""The results file: a table of the targets, then all that was printed. It is whole after every line."""

import sys
from collections import Counter

HEAD = [("Benchmark", "Figure", "Measured", "Target", "Result"), ("---",) * 5]


class Report:
    """Takes the place of standard output."""

    def __init__(self, path):
        self._path = path
        self._terminal = sys.stdout
        self._rows = []
        self._printed = ""

    def add(self, benchmark, label, figure, bound, result):
        self._rows.append((benchmark, label, figure, bound, result))
        self.write(f"  {result:6}  {label}: {figure}" + (f" ({bound})\n" if bound else "\n"))

    @property
    def all_met(self):
        return all(result == "met" for *_, result in self._rows)

    def summary(self):
        counts = Counter(result.lower() for *_, result in self._rows)
        return f"{counts['met']} met, {counts['missed']} missed, {counts['broke']} broke"

    def write(self, text):
        self._terminal.write(text)
        self._printed += text
        if text.endswith("\n"):
            self.flush()

    def flush(self):
        self._terminal.flush()
        table = "".join(f"| {' | '.join(row)} |\n" for row in HEAD + self._rows)
        self._path.write_text(f"{table}\n```\n{self._printed}```\n")
