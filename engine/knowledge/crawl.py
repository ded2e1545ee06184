"""One refresh of a web source."""

import codecs
import mimetypes
import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from yarl import URL

from engine.base.text import storable
from engine.documents import jobs
from engine.documents.workers import Workers
from engine.errors import Invalid, TooLarge
from engine.guard import Guard
from engine.knowledge import sources
from engine.knowledge.fetcher import Excluded, Fetcher, Page, Unreachable
from engine.knowledge.file_import import File, Imported
from engine.knowledge.sources import Outcome, Run
from engine.knowledge.style_sheets import StyleSheets
from engine.store import Store

MOST_SITEMAPS = 50
MOST_FAILURES_IN_A_ROW = 10
LONGEST_URL = 1000

_MEDIA_TYPES = {"text/html": "html", "application/xhtml+xml": "html", "application/pdf": "pdf"}
_SITEMAP = re.compile(rb"\x1f\x8b|.{0,2000}?<(\w+:)?(urlset|sitemapindex)[\s>]", re.DOTALL)
_TRACKING = re.compile("utm_.*|gclid|fbclid")


class Crawl:
    def __init__(
        self, run: Run, store: Store, guard: Guard, workers: Workers, take_in: Callable[..., Awaitable[Imported]]
    ) -> None:
        self._run = run
        self._store = store
        self._workers = workers
        self._take_in = take_in
        self._start = URL(run.settings.url).with_fragment(None)
        self._fetcher = Fetcher(guard, self._start, run.settings.pause_seconds)
        self._style_sheets = StyleSheets(self._fetcher, workers)
        self._outcome = Outcome()
        self._queue: deque[URL] = deque()
        self._seen = {self._start}
        self._kept: set[str] = set()
        self._digests: set[str] = set()
        self._folder: str | None = None
        """Links that begin with this are followed."""
        self._sitemaps = 0
        self._failures = 0
        self._repeats = 0
        """How many pages led to another page, or had the same text as one."""
        self._whole = True
        self._earlier: set[str] = set()
        """The pages that the source had before."""
        self._first: File | None = None
        """The first page with text. It is stored last, when it has proved to be no such notice."""

    async def refresh(self) -> Outcome:
        outcome, limit = self._outcome, self._run.settings.max_pages
        self._earlier = await self._store.read(sources.page_names, self._run)
        try:
            first = await self._fetcher.fetch(self._start)
            if self._run.settings.follow_links and not _SITEMAP.match(first.content):
                self._folder = _folder(first.url)
            await self._read(first)
        except (Unreachable, Excluded, Invalid, TooLarge) as error:
            if isinstance(error, Excluded) and error.status == 410:  # A 404 here is as likely a broken site.
                return Outcome(problems=[f"{self._start}: {error}"], kept=set())
            return Outcome(storable(f"{self._start} cannot be read: {str(error).rstrip('.')}."))
        fetched = 1
        while self._queue and len(self._kept) < limit and fetched < limit * 2 + MOST_SITEMAPS:
            await self._store.write(sources.hold, self._run, fetched=fetched)
            await self._visit(self._queue.popleft())
            fetched += 1
            if self._failures >= MOST_FAILURES_IN_A_ROW:
                return Outcome(f"{self._failures} pages in a row could not be read.", outcome.problems)
        await self._store.write(sources.hold, self._run, fetched=fetched)
        if self._queue:
            outcome.problems.insert(0, f"The limit of {limit:,} pages was reached; more were found.")
        if not self._kept:
            return Outcome("No page with text was found. Pages that scripts fill cannot be read.", outcome.problems)
        if len(self._kept) == 1 < self._repeats and len(self._earlier) > 2:
            return Outcome("All pages give the same text, such as a sign-in form or a notice.", outcome.problems)
        if self._folder and fetched == 1 and not self._queue:
            if sign := await self._ask_for_known_pages():
                return Outcome(storable(f"The first page has lost its links, as during maintenance, and {sign}."))
        elif self._whole:
            outcome.kept = self._kept
        if self._first:
            await self._import(self._first)
        return outcome

    async def _ask_for_known_pages(self) -> str | None:
        """A first page that has lost all its links may be a notice of maintenance. Gives the sign that it is one."""
        for name in sorted(self._earlier - self._kept):
            await self._store.write(sources.hold, self._run)
            try:
                if self._is_outside(name):
                    raise Excluded("it is outside the folder")
                page = await self._fetcher.fetch(URL(name))
                if self._format(page) == "html":
                    found = await self._import(replace(await self._file(page, "html"), only_read=True))
                    if found.digest in self._digests:
                        return f"{name} gives the same text"
            except Excluded:
                self._outcome.gone.add(name)
            except (Invalid, TooLarge):
                continue
            except Unreachable as error:
                return f"{name} cannot be read: {str(error).rstrip('.')}"
        return None

    async def _visit(self, url: URL) -> None:
        try:
            await self._read(await self._fetcher.fetch(url))
            self._failures = 0
        except Excluded as error:
            self._outcome.gone.add(str(url))
            self._outcome.problems.append(storable(f"{url}: {error}"))
        except (Unreachable, Invalid, TooLarge) as error:
            self._whole = False
            self._failures += isinstance(error, Unreachable)
            self._outcome.problems.append(storable(f"{url}: {error}"))

    async def _read(self, page: Page) -> None:
        name = str(page.url)
        if self._folder is None and _SITEMAP.match(page.content) and not self._format(page):
            sitemap = await self._workers.ask(jobs.ReadSitemap(page.content), jobs.Sitemap)
            more = sitemap.sitemaps[: MOST_SITEMAPS - self._sitemaps]
            self._sitemaps += len(more)
            return self._enqueue([*sitemap.pages, *more])
        self._repeats += name in self._kept
        if name in self._kept or len(name) > LONGEST_URL or self._is_outside(name):
            return None
        if not (kind := self._format(page)):
            raise Excluded(f"{page.media_type} is not a format that can be read")
        self._seen.add(page.url)
        file = await self._file(page, kind)
        waits = len(self._earlier) > 1 and not self._kept and kind == "html"
        found = await self._import(replace(file, repeats=self._digests, only_read=waits))
        if waits and found.has_text:
            self._first = file
        if found.has_text and found.digest not in self._digests:  # `/` and `/index.html` may have one text.
            self._kept.add(name)
            self._digests.add(found.digest)
        elif found.has_text:
            self._repeats += 1
            self._outcome.gone.add(name)
        return self._enqueue(filter(_is_readable, found.links if self._folder else ()))

    async def _file(self, page: Page, kind: str) -> File:
        name = str(page.url)
        file = File(name, kind, page.content, page.url.name or name, name, self._run.name, _known(page.charset))
        return replace(file, style_sheets=await self._style_sheets.of(page, file.charset) if kind == "html" else {})

    async def _import(self, file: File) -> Imported:
        return await self._take_in(self._run.base, file, lambda conn: sources.hold(conn, self._run))

    def _is_outside(self, url: str) -> bool:
        return self._folder is not None and not f"{url.partition('?')[0]}/".startswith(self._folder)

    def _enqueue(self, links: Iterable[str]) -> None:
        for link in links:
            if len(self._queue) > self._run.settings.max_pages * 2 + MOST_SITEMAPS:
                break
            with suppress(ValueError):
                url = URL(link).with_fragment(None)
                url = url.without_query_params(*filter(_TRACKING.fullmatch, url.query))
                if url not in self._seen and not self._is_outside(str(url)):
                    self._seen.add(url)
                    self._queue.append(url)

    @staticmethod
    def _format(page: Page) -> str | None:
        if page.url.suffix in (".xml", ".gz"):
            return None
        by_name = jobs.FORMATS.get(page.url.suffix.lower())
        return _MEDIA_TYPES.get(page.media_type) or by_name or ("text" if page.media_type == "text/plain" else None)


def _folder(url: URL) -> str:
    """`/help` counts as `/help/`, and `/help/index.html` too."""
    plain = str(url.with_query(None))
    return (plain.rpartition("/")[0] if url.suffix else plain.rstrip("/")) + "/"


def _is_readable(link: str) -> bool:
    """Spares the site requests for pictures, archives and the like."""
    path = link.partition("#")[0].partition("?")[0].lower()
    return path.endswith((*jobs.FORMATS, ".php", ".xhtml")) or mimetypes.guess_type(path) == (None, None)


def _known(charset: str | None) -> str | None:
    """Browsers read a page that says Latin-1 as Windows-1252."""
    try:
        name = codecs.lookup(charset or "").name
    except (LookupError, ValueError):
        return None
    return "cp1252" if name in ("iso8859-1", "ascii") else name
