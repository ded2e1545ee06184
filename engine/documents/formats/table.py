"""Rows as passages: a question with its answer, or each value beside the name of its column."""

import re
from collections import Counter

from engine.documents.document import Document
from engine.documents.jobs import Passage

Row = list[str]

_QUESTION = re.compile(r"q|questions?|fragen?|pregunta|domanda|vraag|问题|問題|質問")
_ANSWER = re.compile(r"a|answers?|antwort(en)?|réponse|respuesta|risposta|antwoord|答案|回答")
_LINK = re.compile(r"url|link|source|quelle")
_URL = re.compile(r"https?://[^\s<>]{1,2000}")
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_LONGEST_TITLE = 200


def filled(row: Row) -> int:
    return sum(map(bool, row))


def header_place(rows: list[Row]) -> int:
    """What stands above the header is a title, and fills fewer cells than the table's rows do."""
    for place, row in enumerate(rows[:20]):
        if _column(row, _QUESTION) is not None and _column(row, _ANSWER) is not None:
            return place
    widths = Counter(width for row in rows[:200] if (width := filled(row)) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    return next(place for place, row in enumerate(rows) if filled(row) >= min(usual, max(2, usual * 2 // 3 + 1)))


def read_rows(rows: list[Row], sheet: str = "") -> Document:
    """The rows have no empty one among them, and no space around a cell."""
    if not rows:
        return Document([])
    place = header_place(rows)
    above = " ".join(cell for row in rows[:place] for cell in row if cell)
    header, body = rows[place], rows[place + 1 :]
    if not body and len(header) > 1 and _column(header, _ANSWER) is not None:
        return Document([])
    names = [cell for cell in header if cell]
    if len(names) == 2 and names[0].endswith(("?", "？")):
        header, body = ["Question" if cell == names[0] else cell and "Answer" for cell in header], rows[place:]
    elif not body or len(names) == 1 or (_NUMBER.fullmatch(names[-1]) and not re.fullmatch(r"(19|20)\d\d", names[-1])):
        body = rows[place:]  # The first row may be no header, so its own text must be found too.
        header = header if len(names) > 2 and len(body) > 1 else []
    columns = [_column(header, pattern) for pattern in (_QUESTION, _ANSWER, _LINK)]
    sections = [_passage(header, row, sheet, *columns) for row in body if row != header or row is rows[place]]
    if len(above) > _LONGEST_TITLE or sheet:
        return Document([Passage(sheet, above), *sections])
    return Document(sections, above)


def _passage(header: Row, row: Row, sheet: str, question: int | None, answer: int | None, link: int | None) -> Passage:
    cells = {place: cell for place, cell in enumerate(row) if cell}
    url = cells.pop(link) if link in cells and _URL.fullmatch(cells[link]) else None
    heading, lines = sheet, []
    if question in cells and answer in cells:
        heading = cells.pop(question)
        lines = [heading, cells.pop(answer)]
    for place, cell in cells.items():
        lines.append(f"{header[place]}: {cell}" if row != header and place < len(header) and header[place] else cell)
    return Passage(heading, "\n".join(lines), url)


def _column(header: Row, pattern: re.Pattern[str]) -> int | None:
    return next((place for place, name in enumerate(header) if pattern.fullmatch(name.lower().rstrip(":"))), None)
