"""What a document's note says of the things that are left out of documents, pages and slides."""

HIDDEN = "Hidden text was left out."
COMMENTS = "Comments were left out."
DELETED = "Text that tracked changes delete was left out."
PICTURES = "Pictures were not read."
CHARTS = "Charts were not read."
EMBEDDED = "Embedded files, frames and videos were not read."
