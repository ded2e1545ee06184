"""Knowledge bases: their documents, web sources and search."""

from typing import Annotated, Any, Literal, TypedDict

from msgspec import Struct
from msgspec.structs import asdict
from pydantic import Field, StringConstraints

from engine.base.config import Config
from engine.base.dumps import dump_of
from engine.documents.jobs import LARGEST_FILE
from engine.errors import Invalid
from engine.knowledge import (
    Base,
    Document,
    File,
    Hit,
    Import,
    KnowledgeBase,
    SavedAnswer,
    Saving,
    SourceView,
    WebSource,
    bases,
)
from engine.knowledge.tools import LONGEST_QUERY
from router.accounts.members import Access
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints

endpoints = Endpoints()

Link = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^https?://[^\s<>]+$", max_length=2000)]


class Upload(Config):
    link: Link | None = None
    """Where customers can read the document. Citations link to it."""


class TriedUpload(Upload):
    vision: bool = False
    """The base would have a `vision_profile`, so a scan passes."""


class Answer(Config):
    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    answer: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
    link: Link | None = None


class NewAnswer(Answer):
    unanswered: int | None = Field(None, ge=0, lt=2**63)
    """The id of the unanswered question that this answers, perhaps in other words."""


class Listing(Config):
    q: str = Field("", max_length=200)
    """A part of the name or title."""
    outdated: bool = False
    """Only those that an earlier release read less well."""
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(100, ge=1, le=1000)


class Reading(Config):
    document: str
    source: str = ""
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=200)


class Search(Config):
    q: str = Field(max_length=LONGEST_QUERY)
    limit: int = Field(5, ge=1, le=50)
    mode: Literal["hybrid", "keyword"] = "hybrid"
    """`hybrid` is what an agent gets. In a base without an embedding model the two are the same."""


class Documents(Struct):
    documents: list[Document]
    imports: list[Import]
    """Those that are being read at the moment."""


class Hits(Struct):
    results: list[Hit]
    problem: str | None
    """Why search by meaning failed, so that these are the results by keyword."""


class SavedBase(TypedDict):
    name: str
    updated_at: float
    currency: str


KnowledgeBaseView = Annotated[dict[str, Any], dump_of(KnowledgeBase, SavedBase, bases.Size)]


class KnowledgeBaseList(TypedDict):
    bases: list[KnowledgeBaseView]


class HitList(TypedDict):
    passages: list[Hit]


class SourceList(TypedDict):
    sources: list[SourceView]


@endpoints.get("/api/knowledge", Access.READ)
async def list_knowledge_bases(call: Call) -> KnowledgeBaseList:
    """All bases, with their sizes."""
    return {"bases": [await _view(call, base) for base in await call.engine.knowledge_editor.all_bases()]}


@endpoints.get("/api/knowledge/{name}", Access.READ)
async def get_knowledge_base(call: Call, name: str) -> KnowledgeBaseView:
    """A base's settings and size."""
    return await _view(call, await call.engine.knowledge_editor.base(name))


@endpoints.put("/api/knowledge/{name}", Access.EDIT)
async def put_knowledge_base(call: Call, name: str, body: KnowledgeBase) -> KnowledgeBaseView:
    """Create a base or replace its settings. With another embedding model, it is embedded anew in the background."""
    return await _view(call, await call.engine.knowledge_editor.save_base(name, body, revisions.unchanged(call)))


@endpoints.delete("/api/knowledge/{name}", Access.EDIT)
async def delete_knowledge_base(call: Call, name: str) -> None:
    """Delete a base with all that is in it. Refused while a live version uses it."""
    await call.engine.knowledge_editor.remove_base(name)


@endpoints.get("/api/knowledge/{name}/documents", Access.READ)
async def list_documents(call: Call, name: str, query: Listing) -> Documents:
    """The documents, and the progress of running imports."""
    editor = call.engine.knowledge_editor
    return Documents(*await editor.documents(name, query.q, query.offset, query.limit, outdated=query.outdated))


@endpoints.put("/api/knowledge/{name}/documents/{filename}", Access.EDIT, largest_body=LARGEST_FILE)
async def put_document(call: Call, name: str, filename: str, query: Upload, body: bytes) -> Document:
    """Add or replace a document, sent as the raw body, and create the base. It is searchable once this answers."""
    if call.request.headers.get("content-type", "").startswith("multipart/"):
        raise Invalid("invalid_request", "Send the file itself as the body, not a form: with curl, `--data-binary`.")
    return await call.engine.knowledge.put_document(name, File.uploaded(filename, body, query.link))


@endpoints.post("/api/dry-run/documents/{filename}", Access.EDIT, audited=False, largest_body=LARGEST_FILE)
async def try_document(call: Call, filename: str, query: TriedUpload, body: bytes) -> None:
    """Read a document, sent as the raw body, and refuse it as an upload would. Nothing is stored."""
    await call.engine.knowledge.check_document(File.uploaded(filename, body, query.link), with_vision=query.vision)


@endpoints.delete("/api/knowledge/{name}/documents/{filename}", Access.EDIT)
async def delete_document(call: Call, name: str, filename: str) -> None:
    """Delete an uploaded document."""
    await call.engine.knowledge_editor.remove_document(name, filename)


@endpoints.post("/api/knowledge/{name}/answers", Access.EDIT)
async def add_answer(call: Call, name: str, body: NewAnswer) -> Document:
    """Add a question with its answer, and create the base. Equal unanswered questions are taken off their list.

    The same question replaces the earlier answer, unless the request has the header `If-Match: 0`.
    """
    asked = await call.engine.reports.question_for(name, body.unanswered) if body.unanswered is not None else None
    saving = Saving(name, body.question, body.answer, body.link, revisions.unchanged(call))
    document = await call.engine.knowledge_editor.save_answer(saving)
    await call.engine.reports.close_answered(name, [body.question, asked or ""], body.unanswered)
    return document


@endpoints.get("/api/knowledge/{name}/answers/{filename}", Access.READ)
async def get_answer(call: Call, name: str, filename: str) -> SavedAnswer:
    """A question with its answer, by the name of its document."""
    return await call.engine.knowledge_editor.answer(name, filename)


@endpoints.put("/api/knowledge/{name}/answers/{filename}", Access.EDIT)
async def put_answer(call: Call, name: str, filename: str, body: Answer) -> Document:
    """Change a question or its answer. With another question, the document gets another name.

    With the header `If-Match: <updated_at>`, it is refused if someone else has saved it since.
    """
    saving = Saving(name, body.question, body.answer, body.link, revisions.unchanged(call), edits=filename)
    document = await call.engine.knowledge_editor.save_answer(saving)
    await call.engine.reports.close_answered(name, [body.question])
    return document


@endpoints.get("/api/knowledge/{name}/passages", Access.READ)
async def read_passages(call: Call, name: str, query: Reading) -> HitList:
    """A document as it was read."""
    place = query.source, query.document, query.offset, query.limit
    return {"passages": await call.engine.knowledge_editor.passages(name, *place)}


@endpoints.get("/api/knowledge/{name}/search", Access.READ)
async def search_knowledge_base(call: Call, name: str, query: Search) -> Hits:
    """Search as an agent does."""
    by_meaning = query.mode == "hybrid"
    return Hits(*await call.engine.knowledge_editor.search(name, query.q, query.limit, by_meaning=by_meaning))


@endpoints.get("/api/knowledge/{name}/sources", Access.READ)
async def list_web_sources(call: Call, name: str) -> SourceList:
    """The web sources, and how their refreshes stand."""
    return {"sources": await call.engine.knowledge_editor.web_sources(name)}


@endpoints.put("/api/knowledge/{name}/sources/{source}", Access.EDIT)
async def put_web_source(call: Call, name: str, source: str, body: WebSource) -> SourceView:
    """Add or change a web source, and create the base. Its pages are fetched in the background.

    With the header `If-Match: <updated_at>`, it is refused if someone else has saved it since.
    """
    call.engine.guard.check(body.url)
    return await call.engine.knowledge_editor.save_source(name, source, body, revisions.unchanged(call))


@endpoints.post("/api/knowledge/{name}/sources/{source}/refresh", Access.EDIT)
async def refresh_web_source(call: Call, name: str, source: str) -> SourceView:
    """Fetch its pages now, unless that is going on."""
    return await call.engine.knowledge_editor.refresh_source(name, source)


@endpoints.delete("/api/knowledge/{name}/sources/{source}", Access.EDIT)
async def delete_web_source(call: Call, name: str, source: str) -> None:
    """Delete a web source with its pages."""
    await call.engine.knowledge_editor.remove_source(name, source)


async def _view(call: Call, base: Base) -> KnowledgeBaseView:
    size = await call.engine.knowledge_editor.size(base)
    more = {"updated_at": base.updated_at, "currency": call.engine.settings.currency}
    return {"name": base.name, **base.settings.public(), **asdict(size), **more}
