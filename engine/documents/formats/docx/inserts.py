"""Turns into plain runs and cells what mammoth would pass over: fields, formulas, text boxes and uneven rows."""

import re
from typing import Any

from engine.documents.formats import formulas, marks, notes
from engine.documents.formats.docx.elements import M, R, W, new, replace, run, value
from engine.documents.formats.office import Package, Relation

_PAGE_FIELD = re.compile(r"\s*(PAGE|NUMPAGES|SECTIONPAGES)\b")


def prune(part: Any, left_out: list[str]) -> None:
    """Removes what is no part of the text as it stands, so that it is neither counted nor read."""
    for element in list(part.iter("{*}AlternateContent")):
        replace(element, *(element[0] if len(element) else ()))
    for element in list(part.iter(f"{W}del", f"{W}moveFrom", f"{W}sdt", f"{W}drawing")):
        if element.tag == f"{W}drawing":
            if element.xpath("*/*[local-name() = 'docPr'][@hidden = '1' or @hidden = 'true']"):
                left_out.append(notes.HIDDEN)
                replace(element)
        elif element.tag == f"{W}sdt":  # An empty field shows a prompt, such as "Click here to enter text".
            if element.find(f"{W}sdtPr/{W}showingPlcHdr") is not None:
                for text in element.iter(f"{W}t"):
                    text.text = ""
        elif element.getparent().tag == f"{W}trPr":
            left_out.append(notes.DELETED)
            replace(element.getparent().getparent())
        elif len(element):
            left_out += [notes.DELETED] if element.tag == f"{W}del" else []
            replace(element)
    # With a bookmark between its rows, mammoth would not merge a table's cells.
    for element in list(part.iter(f"{W}bookmarkStart", f"{W}footnoteRef", f"{W}endnoteRef", f"{W}rt")):
        replace(element)


def flatten(part: Any, package: Package, relations: dict[str, Relation], left_out: list[str]) -> None:
    """Afterwards nothing in the part refers to another, so its paragraphs can be moved into the body."""
    for element in list(part.iter(f"{M}oMathPara")) + list(part.iter(f"{M}oMath")):
        lines = element.iter(f"{M}oMath")
        replace(element, run("; ".join(formulas.from_office(line) for line in lines)))
    for element in list(part.iter(f"{W}drawing", f"{W}pict", f"{W}object", f"{W}altChunk")):
        _lift_text(element, package, relations, left_out)
    for element in list(part.iter(f"{W}ruby", f"{W}rubyBase", f"{W}dir", f"{W}bdo")):
        replace(element, *element)
    for element in list(part.iter(f"{W}ptab", f"{W}cr", f"{W}br", f"{W}noBreakHyphen")):
        replace(element, run("-")[0] if element.tag == f"{W}noBreakHyphen" else new("br"))
    for link in list(part.iter(f"{W}hyperlink", f"{W}fldSimple")):
        code = link.get(f"{W}instr", "")
        if relation := relations.get(link.get(f"{R}id")):
            address = "#".join(filter(None, [relation.target, link.get(f"{W}anchor")]))
            code = f'HYPERLINK "{address}"'
        replace(link, _field("begin"), run(code, "instrText"), _field("separate"), *link, _field("end"))
    for choices in list(part.iter(f"{W}ddList")):
        entries = [each.get(f"{W}val", "") for each in choices.iter(f"{W}listEntry")]
        chosen = int(value(choices, "result") or value(choices, "default") or 0)
        next(choices.iterancestors(f"{W}r")).addprevious(run("".join(entries[chosen : chosen + 1])))
    for row in part.iter(f"{W}tr"):
        _even_out(row)


def mark_page_numbers(part: Any) -> None:
    """In a header or footer, the stored number of a page is that of any one page."""
    is_number = False
    for element in part.iter(f"{W}instrText", f"{W}fldChar", f"{W}t"):
        if element.tag == f"{W}instrText" and _PAGE_FIELD.match(element.text or ""):
            is_number = True
            element.getparent().addprevious(run(marks.PAGE_NUMBER))
        elif element.get(f"{W}fldCharType") == "end":
            is_number = False
        elif is_number and element.tag == f"{W}t":
            element.text = ""


def _field(kind: str) -> Any:
    return new("r", new("fldChar", fldCharType=kind))


def _lift_text(drawing: Any, package: Package, relations: dict[str, Relation], left_out: list[str]) -> None:
    """The text of a box, a diagram or a watermark comes after the paragraph to which it is tied."""
    blocks = [block for box in drawing.iter(f"{W}txbxContent") for block in box]
    texts = [each.get("string", "") for each in drawing.iter("{*}textpath")]
    for diagram in drawing.iter("{*}relIds"):
        texts += package.diagram(relation.target) if (relation := relations.get(diagram.get(f"{R}dm"))) else []
    paragraph = next(drawing.iterancestors(f"{W}p"), drawing)
    for block in reversed([*blocks, *(new("p", run(text)) for text in texts)]):
        paragraph.addnext(block)
    if drawing.tag in (f"{W}object", f"{W}altChunk"):
        left_out.append(notes.EMBEDDED)
    elif drawing.find(".//{*}chart") is not None:
        left_out.append(notes.CHARTS)
    elif next(drawing.iter("{*}blip", "{*}imagedata"), None) is not None:
        named = next(drawing.iter("{*}docPr", "{*}shape"), drawing)
        label = named.get("descr") or named.get("title") or named.get("alt") or ""
        drawing.getparent().addnext(new("r", new("rPr", new("rStyle", val="Picture")), run(f"={label}")[0]))
    replace(drawing)


def _even_out(row: Any) -> None:
    """A row may begin further right than the others, and older files merge cells sideways by a mark in each."""
    cells = row.findall(f"{W}tc")
    if cells and (skipped := value(row.find(f"{W}trPr"), "gridBefore")) not in ("", "0"):
        cells[0].addprevious(new("tc", new("tcPr", new("gridSpan", val=skipped))))
    first = None
    for cell in cells:
        settings = cell.find(f"{W}tcPr")
        if settings is None or settings.find(f"{W}hMerge") is None:
            first = None
        elif value(settings, "hMerge") == "restart":
            first = settings
        elif first is not None:
            width = sum(int(value(each, "gridSpan") or 1) for each in (first, settings))
            first.insert(0, new("gridSpan", val=str(width)))
            row.remove(cell)
