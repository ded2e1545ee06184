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
    cells: list[str | float | None] | None = None
    """For a row of a `TypedTable`: each column's text as it is compared, followed by its value."""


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
    """A table of a sheet, whose rows are kept with their types. Each row is a passage that has `cells`."""

    name: str
    """Empty for a file's only table."""
    columns: list[Column]
    rows: int
    start: int
    stop: int
    """Its passages' positions lie from `start` to before `stop`."""


class Read(Struct, tag=True):
    """Answered by any number of `Progress`, then `Found`, `Passages` and `Done`. Or by `Refused`."""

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


class Indexed(Struct, tag=True):
    terms: list[str]
    languages: Languages


class Sitemap(Struct, tag=True):
    pages: list[str]
    sitemaps: list[str]


class Vectors(Struct, tag=True):
    values: bytes
    """Float32, one text after the other."""


class Picture(Struct):
    media_type: str
    content: bytes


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


Job = Read | ReadSitemap | Index | Embed | Scale | Decode
Answer = Progress | Found | Passages | Indexed | Sitemap | Vectors | Pictures | Excerpt | Refused | Done
