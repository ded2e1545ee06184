"""Word documents, with tracked changes accepted and without comments or pictures."""

from typing import Any

import mammoth
from markdownify import markdownify

from engine.documents.document import Document
from engine.documents.formats import Report, markdown, office
from engine.documents.jobs import Read

_STYLES = "\n".join(
    ["p[style-name='Title'] => h1:fresh", *(f"p[style-name='Heading {n}'] => h{n + 1}:fresh" for n in range(1, 6))]
)


def read(job: Read, progress: Report) -> Document:
    html = mammoth.convert_to_html(office.checked(job.content), style_map=_STYLES, convert_image=lambda _: []).value
    progress(0.5)
    options: dict[str, Any] = {"escape_underscores": False, "escape_asterisks": False, "table_infer_header": True}
    return markdown.sections(markdownify(html, heading_style="ATX", bullets="-", **options))
