"""CSV files for people to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from starlette.responses import Response

# Where the locale's separator is the semicolon, a spreadsheet ignores our quotes and begins a cell after each one.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def csv_response(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Response:
    """Text that could be taken for a formula gets an apostrophe before it."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows([_FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.csv"',
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(file.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")
