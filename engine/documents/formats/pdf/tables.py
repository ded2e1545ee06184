"""A table that was found on a page, and how it goes on from the page before."""

from dataclasses import dataclass

from engine.documents.formats.pdf import direction, prose
from engine.documents.formats.pdf.shapes import Piece, Span, bands, overlap
from engine.documents.tables import pipes
from engine.documents.tables.grid import EMPTY, Cell, Row, Table


@dataclass
class Found:
    rows: list[Row]
    columns: list[Span]
    pieces: list[Piece]

    def written(self) -> str:
        is_backwards = direction.is_right_to_left(" ".join(piece.text for piece in self.pieces[:50]))
        return pipes.written(Table([row[::-1] for row in self.rows] if is_backwards else self.rows))

    def header(self) -> list[Row]:
        """The first row, with those that belong to it: a title above it, and the rows that subdivide it."""
        count = 1
        while count < min(len(self.rows) - 1, 4):
            upper, row = self.rows[count - 1], self.rows[count]
            if _is_a_name(row) or not (any(each.columns > 1 for each in upper) or (_is_bold(upper) and _is_bold(row))):
                break
            count += 1
        return self.rows[:count]

    def is_only_a_header(self) -> bool:
        has_values = any(each.text[:1].isdigit() and not each.bold for row in self.rows for each in row)
        return len(self.rows) <= 4 and not has_values and (len(self.rows) == 1 or all(map(_is_bold, self.rows)))

    def go_on_from(self, earlier: "Found") -> None:
        """Takes the other's header, if it has the same columns and no header of its own."""
        header = earlier.header()
        places = [
            [at for at, other in enumerate(earlier.columns) if overlap(_core(own), other)] for own in self.columns
        ]
        if any(len(found) != 1 for found in places) or len({found[0] for found in places}) < len(places):
            return
        first = [each.text for each in self.rows[0] if each.text]
        is_repeated = any(first == [each.text for each in row if each.text] for row in header)
        is_own = _is_bold(self.rows[0]) and len(set(first)) > 1 and not any(map(str.isdigit, "".join(first[1:])))
        if is_repeated or is_own:
            return
        own = {found[0]: at for at, found in enumerate(places)}
        rows = [[row[own[at]] if at in own else EMPTY for at in range(len(earlier.columns))] for row in self.rows]
        # A cell that is merged over the end of the page has its text on the first part alone.
        for at, last in enumerate(earlier.rows[-1]):
            for row in rows if last.rows > 1 and len(earlier.rows) > len(header) else ():
                if row[at].text:
                    break
                row[at] = last
        names = [] if _is_a_name(rows[0]) else list(filter(_is_a_name, earlier.rows[len(header) :]))
        self.rows, self.columns = header + names[-1:] + rows, earlier.columns


def cell(pieces: list[Piece], rows: int = 1, columns: int = 1) -> Cell:
    lines = [" ".join(piece.text for piece in prose.in_line(band)) for band in bands(pieces)]
    is_bold = all(piece.bold for piece in pieces)
    return Cell(prose.unwrapped(lines), rows=rows, columns=columns, bold=is_bold) if pieces else EMPTY


def _is_bold(row: Row) -> bool:
    return all(each.bold for each in row if each.text)


def _is_a_name(row: Row) -> bool:
    """Whether it names the group of rows below it."""
    return row[0].bold and all(each is row[0] or not each.text for each in row)


def _core(span: Span) -> Span:
    margin = (span.right - span.left) / 5
    return Span(span.left + margin, span.right - margin)
