"""What the server asks of a worker process, and what that answers."""

from msgspec import Struct

LARGEST_FILE = 50 * 2**20

EMBEDDING_METHOD = 2
"""Counts the ways in which `Embed` has made vectors. Those of different ways are never compared."""

FORMATS = {
    ".pdf": "pdf",
    ".docx": "docx",
    ".odt": "odt",
    ".pptx": "pptx",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
    ".html": "html",
    ".htm": "html",
    ".csv": "csv",
    ".tsv": "csv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xls",
    ".ods": "ods",
}


class Passage(Struct, array_like=True):
    heading: str
    """Where the passage stands in its document, such as `Returns > Refunds` or `Page 3`."""
    text: str
    link: str | None = None
    """Its own link, where a table gives one."""
    terms: str = ""


class Column(Struct):
    name: str
    kind: str
    """`text`, `number`, `date` or `yes/no`."""
    unit: str
    examples: list[str]
    has_no_others: bool
    """The examples are all its values."""
    unclear: int
    """How many of its cells have text but no value, such as `on request`."""


class TypedTable(Struct):
    """A table of a sheet, whose rows are kept with their types. It is stored as it is, like the two that follow."""

    name: str
    """Empty for a file's only table."""
    columns: list[Column]
    rows: int
    position: int
    """Where its `PackedRows` stand among the document's packs. A `PackedColumn` for each column follows them."""


class PackedRows(Struct, array_like=True):
    runs: list[tuple[int, int, int]]
    """For each run of rows that have equally many passages: its first row, its first passage, and that number."""


class PackedColumn(Struct, array_like=True):
    """The distinct cells of a column: first those that have a value, by value, then the others by text."""

    codes: bytes
    """Which of them each row has. Little-endian, and 1, 2 or 4 bytes for a row."""
    distinct: int
    empty: int | None
    """The code of the empty cell."""
    values: bytes
    """Float64, little-endian."""
    texts: bytes
    """Folded, in UTF-8, with a line end between them."""


class Transcripts(Struct):
    model: str
    pages: dict[int, str]
    """What a vision model has read on each scanned page. One that it failed to read is missing."""


class Read(Struct, tag=True):
    """Answered by any number of `Progress`, then `Found`, `Passages`, `Packs` and `Done`. Or by `Refused`."""

    format: str
    content: bytes
    title: str
    """The title for a document that has none of its own."""
    base: int
    url: str | None = None
    """Where a page was fetched."""
    charset: str | None = None
    known_digest: str | None = None
    """If the document has this digest, no passages are sent."""
    transcripts: Transcripts | None = None
    style_sheets: dict[str, str] = {}
    """The texts of a page's linked sheets, by their addresses as it writes them."""
    only_check: bool = False
    """Nothing is sent between `Progress` and `Done`."""


class FindStyleSheets(Struct, tag=True):
    content: bytes
    url: str
    charset: str | None


class FindScans(Struct, tag=True):
    """Answered by a `Scan` for each page of a PDF that is a picture."""

    content: bytes


class ReadSitemap(Struct, tag=True):
    content: bytes


class Index(Struct, tag=True):
    """Make the terms of stored passages anew."""

    base: int
    title: str
    passages: list[Passage]


class Embed(Struct, tag=True):
    model: str
    texts: list[str]


class Scale(Struct, tag=True):
    """Make an image small enough for a model."""

    content: bytes


class Decode(Struct, tag=True):
    """Decode a text file for a model."""

    content: bytes


class Progress(Struct, tag=True):
    done: float


class Languages(Struct):
    stemmers: list[str]
    """Those that made the terms."""
    passages: dict[str, int]
    """How many are known to be in each language, by its code."""


class Found(Struct, tag=True):
    title: str
    digest: str
    passages: int
    languages: Languages
    links: list[str]
    note: str | None
    tables: list[TypedTable]


class Passages(Struct, tag=True):
    passages: list[Passage]


class Packs(Struct, tag=True):
    position: int
    """That of the first."""
    packs: list[bytes]


class Indexed(Struct, tag=True):
    terms: list[str]
    languages: Languages


class Sitemap(Struct, tag=True):
    pages: list[str]
    sitemaps: list[str]


class StyleSheets(Struct, tag=True):
    urls: dict[str, str]
    """By their addresses as the page writes them."""


class Vectors(Struct, tag=True):
    values: bytes
    """Float32, one text after the other."""


class Picture(Struct):
    media_type: str
    content: bytes


class Scan(Struct, tag=True):
    page: int
    picture: Picture


class Pictures(Struct, tag=True):
    """An image's copy for the model. It is stored as it is, so later releases must still decode it."""

    pieces: list[Picture]
    """Several only for a very long image."""
    animated: bool
    damaged: bool


class Excerpt(Struct, tag=True):
    text: str


class Refused(Struct, tag=True):
    code: str
    message: str


class Done(Struct, tag=True):
    pass


Job = Read | FindScans | FindStyleSheets | ReadSitemap | Index | Embed | Scale | Decode
Answer = (
    Progress
    | Found
    | Passages
    | Packs
    | Indexed
    | Sitemap
    | StyleSheets
    | Vectors
    | Scan
    | Pictures
    | Excerpt
    | Refused
    | Done
)
