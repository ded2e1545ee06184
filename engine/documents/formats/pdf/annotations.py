"""What lies on top of a page: the values of a form, links, strokes through words, and comments."""

import ctypes
from collections.abc import Callable
from typing import Any

from pypdfium2 import raw

from engine.documents.formats import marks, notes
from engine.documents.formats.pdf.letters import Letters
from engine.documents.formats.pdf.shapes import Box, Rule

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


class Annotations:
    def __init__(self, pdf: Any, page: Any, letters: Letters, left_out: list[str]) -> None:
        self.values: list[tuple[Box, str]] = []
        self.links: list[tuple[Box, str]] = []
        self.strokes: list[Rule] = []
        self.redactions: list[Box] = []
        self._pdf, self._letters, self._left_out = pdf, letters, left_out
        for at in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, at)
            try:
                self._add(annotation)
            finally:
                raw.FPDFPage_CloseAnnot(annotation)

    def _add(self, annotation: Any) -> None:
        raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
        box = self._letters.box(rect.left, rect.bottom, rect.right, rect.top)
        match raw.FPDFAnnot_GetSubtype(annotation):
            case raw.FPDF_ANNOT_WIDGET:
                if value := self._value(annotation):
                    if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                        self._left_out.append(notes.HIDDEN)
                    else:
                        self.values.append((box, value))
            case raw.FPDF_ANNOT_LINK:
                action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
                address = ctypes.create_string_buffer(2000)
                if action and raw.FPDFAction_GetURIPath(self._pdf, action, address, len(address)):
                    self.links.append((box, address.value.decode(errors="replace")))
            case raw.FPDF_ANNOT_STRIKEOUT:
                lines = self._lines(annotation) or [box]
                self.strokes += [Rule((each.top + each.bottom) / 2, each.left, each.right) for each in lines]
            case raw.FPDF_ANNOT_REDACT:
                self.redactions += self._lines(annotation) or [box]
            case raw.FPDF_ANNOT_FILEATTACHMENT:
                self._left_out.append(notes.EMBEDDED)
            case _ if _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"):
                self._left_out.append(notes.COMMENTS)

    def _lines(self, annotation: Any) -> list[Box]:
        found = []
        for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, at, corners := raw.FS_QUADPOINTSF())
            xs, ys = ([getattr(corners, f"{axis}{n}") for n in range(1, 5)] for axis in "xy")
            found.append(self._letters.box(min(xs), min(ys), max(xs), max(ys)))
        return found

    def _value(self, field: Any) -> str:
        if not (form := self._pdf.formenv):
            return _string(raw.FPDFAnnot_GetStringValue, field, b"V")
        kind = raw.FPDFAnnot_GetFormFieldType(form, field)
        if kind in _BOXES:
            return marks.box(bool(raw.FPDFAnnot_IsChecked(form, field)))
        if kind in _CHOICES:
            options = range(raw.FPDFAnnot_GetOptionCount(form, field))
            if chosen := [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, field, at)]:
                return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, field, at) for at in chosen)
        elif kind != raw.FPDF_FORMFIELD_TEXTFIELD:
            return ""
        if raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
            return ""
        return _string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := get(*arguments, None, 0))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
