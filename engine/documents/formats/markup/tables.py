"""Which elements are tables of data, and which only lay out a page."""

from itertools import takewhile
from typing import Any

_ROLES = {"row": "tr", "cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}
_GROUPS = ("thead", "tbody", "tfoot")
_LONGEST_VALUE = 400
"""A longer cell, in a table with nothing to show that it holds data, is a column of the page."""


def sort_out(tree: Any) -> None:
    """Afterwards each `table` holds data, has its rows as children, and says how many of them are its header."""
    for element in tree.xpath(".//*[@role='table' or @role='grid' or @role='treegrid'][not(self::table)]"):
        element.tag = "table"
        for part in element.iterfind(".//*[@role]"):
            part.tag = _ROLES.get(part.get("role"), part.tag)
    for table in list(tree.iter("table")):
        rows = sorted(_parts(table, ("tr",)), key=lambda row: _GROUPS.index(_group(row)))
        cells = [_parts(row, ("td", "th")) for row in rows]
        if _is_layout(table, cells):
            for element in [table, *rows, *table.findall("caption"), *(cell for row in cells for cell in row)]:
                element.tag = "div"
            continue
        header = list(takewhile(lambda pair: _is_header(*pair), zip(rows, cells, strict=True)))
        table.set("data-header-rows", str(len(header) if len(header) < len(rows) else 0))
        left: dict[Any, int] = {}
        for row in reversed(rows):
            group = _group(row)
            left[group] = left.get(group, 0) + 1
            row.set("data-rows-left", str(left[group]))
        for row, own in zip(rows, cells, strict=True):
            row.extend(own)
            table.append(row)
    for stray in tree.xpath(".//tr[not(@data-rows-left)] | .//caption[not(parent::table)]"):
        stray.tag = "div"
    for stray in tree.xpath(".//*[self::td or self::th][not(parent::tr)]"):
        stray.tag = "div"


def _parts(element: Any, tags: tuple[str, ...]) -> list[Any]:
    """Its rows or cells, also where a form or the like is wrapped around them."""
    found = []
    for child in element:
        if child.tag in tags:
            found.append(child)
        elif child.tag != "table":
            found += _parts(child, tags)
    return found


def _group(row: Any) -> str:
    tag: str = row.getparent().tag
    return tag if tag in _GROUPS else "tbody"


def _is_header(row: Any, cells: list[Any]) -> bool:
    """The corner above the rows' own headers is often an empty `td`."""
    named = cells[1:] if len(cells) > 1 and not cells[0].text_content().strip() else cells
    is_label = [cell.tag == "th" and cell.get("scope") not in ("row", "rowgroup") for cell in named]
    return _group(row) == "thead" or (any(is_label) and all(is_label))


def _is_layout(table: Any, rows: list[list[Any]]) -> bool:
    cells = [cell for row in rows for cell in row]
    if all(len(row) < 2 for row in rows):
        return True
    if any(cell.tag == "th" for cell in cells):
        return False
    holds_a_page = len(rows) == 1 or table.xpath(".//h1 | .//h2 | .//h3 | .//table")
    if table.get("role") in ("presentation", "none") and holds_a_page:
        return True
    if sum(len(row) > 1 for row in rows) == 1 and table.find(".//table") is not None:
        return True
    return bool(holds_a_page) and any(len(" ".join(cell.text_content().split())) > _LONGEST_VALUE for cell in cells)
