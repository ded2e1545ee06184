"""What commands print. Text from models, platforms and files cannot steer the terminal."""

import re
from collections.abc import Mapping, Sequence

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Failed(Exception):
    """Ends a command with its message on one line."""


def harmless(text: str) -> str:
    return _CONTROL.sub("", text)


def one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_notice(answer: Mapping[str, str]) -> None:
    if notice := answer.get("notice"):
        print(one_line(notice))
