"""Tables as Markdown's pipe tables."""

from collections.abc import Iterable

from engine.documents.tables.grid import Table


def written(table: Table) -> str:
    """The table as text, under its title. It is empty for a table without any text."""
    rows = [row for row in table.rows if any(cell.text for cell in row)]
    if not rows:
        return table.title
    top = max(table.header_rows or 0, 1)
    labels = [" ".join(dict.fromkeys(cell.text for cell in column)) for column in zip(*rows[:top], strict=True)]
    lines = [_line(labels), _line(["---"] * len(labels)), *(_line(cell.text for cell in row) for row in rows[top:])]
    return "\n".join([table.title, *lines]).strip()


def _line(texts: Iterable[str]) -> str:
    return "| " + " | ".join(" ".join(text.split()).replace("|", r"\|") for text in texts) + " |"
