"""Word documents, with tracked changes accepted and without comments or pictures."""

import mammoth

from engine.documents.document import Document
from engine.documents.formats import Report, markdown, office
from engine.documents.formats.html import to_markdown
from engine.documents.jobs import Read

_STYLES = "\n".join(
    ["p[style-name='Title'] => h1:fresh", *(f"p[style-name='Heading {n}'] => h{n + 1}:fresh" for n in range(1, 6))]
)


def read(job: Read, progress: Report) -> Document:
    html = mammoth.convert_to_html(office.checked(job.content), style_map=_STYLES, convert_image=lambda _: []).value
    progress(0.5)
    return markdown.sections(to_markdown(html))
