"""One refresh of a web source."""

import codecs
import mimetypes
import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from yarl import URL

from engine.base.text import storable
from engine.documents import jobs
from engine.documents.workers import Workers
from engine.errors import Invalid, TooLarge
from engine.guard import Guard
from engine.knowledge import sources
from engine.knowledge.doubts import Doubts
from engine.knowledge.fetcher import Excluded, Fetcher, Page, Unreachable
from engine.knowledge.file_import import File, Imported
from engine.knowledge.known_pages import KnownPages
from engine.knowledge.sources import Outcome, Run
from engine.knowledge.style_sheets import StyleSheets
from engine.store import Store

MOST_SITEMAPS = 50
MOST_FAILURES_IN_A_ROW = 10
LONGEST_URL = 1000

_MEDIA_TYPES = {"text/html": "html", "application/xhtml+xml": "html", "application/pdf": "pdf"}
_SITEMAP = re.compile(rb"\x1f\x8b|.{0,2000}?<(\w+:)?(urlset|sitemapindex)[\s>]", re.DOTALL)
_TRACKING = re.compile("utm_.*|gclid|fbclid")


class _Failed(Exception):
    """Ends a refresh, which then removes nothing."""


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
        self._doubts = Doubts(run.doubts, run.begun_at)
        self._style_sheets = StyleSheets(self._fetcher, workers, self._doubts)
        self._pages = KnownPages(store, self._doubts)
        self._problems: list[str] = []
        self._queue: deque[URL] = deque()
        self._seen = {self._start}
        self._folder: str | None = None
        """Links that begin with this are followed."""
        self._sitemaps: set[str] = set()
        self._fetched = 1
        self._failures = 0
        self._whole = True
        """Whether all pages could be read."""

    async def refresh(self) -> Outcome:
        pages = self._pages
        await pages.load(self._run)
        try:
            first = await self._fetcher.fetch(self._start)
            if self._run.settings.follow_links and not _SITEMAP.match(first.content):
                self._folder = _folder(first.url)
            await self._read(str(self._start), first)
        except (Unreachable, Excluded, Invalid, TooLarge) as error:
            if isinstance(error, Excluded) and error.status == 410:  # A 404 here is as likely a broken site.
                return Outcome(problems=[f"{self._start}: {error}"], gone=set(pages.earlier))
            return Outcome(storable(f"{self._start} cannot be read: {str(error).rstrip('.')}."))
        try:
            has_no_links = self._folder is not None and not self._queue
            await self._follow_links()
            unreached = await self._ask_for_unreached(has_no_links=has_no_links)
            if pages.give_one_text():
                raise _Failed("All pages give the same text, such as a sign-in form or a notice.")
            for name in pages.begin_judging(has_lost_links=has_no_links and bool(unreached)):
                self._check_failures()
                await self._visit(URL(name), follows_links=False)
        except _Failed as error:
            return Outcome(str(error), self._problems)
        for name in () if has_no_links else unreached:
            pages.lose(name, "it is no longer listed or linked")
        return self._outcome()

    def _outcome(self) -> Outcome:
        doubts = self._doubts
        if not self._pages.has_any():
            return Outcome("No page with text was found. Pages that scripts fill cannot be read.", self._problems)
        problems = [*doubts.open.values(), *self._problems]
        return Outcome(None, problems, self._pages.gone, doubts.since, bool(doubts.open))

    async def _follow_links(self) -> None:
        limit = self._run.settings.max_pages
        while self._queue and len(self._pages.counted) < limit and self._fetched < limit * 2 + MOST_SITEMAPS:
            await self._visit(self._queue.popleft())
            self._fetched += 1
            self._check_failures()
        await self._store.write(sources.hold, self._run, fetched=self._fetched)
        if self._queue:
            self._problems.insert(0, f"The limit of {limit:,} pages was reached; more were found.")

    async def _ask_for_unreached(self, *, has_no_links: bool) -> list[str]:
        """Known pages to which nothing has led are removed, unless a notice may have taken the place of their links.

        Then each is asked for, and those that are still there are given.
        """
        pages, run = self._pages, self._run
        if not self._whole:
            return []
        may_be_hidden = has_no_links or pages.has_news or run.doubts
        if not pages.has_losses and (run.has_new_settings or self._queue or not may_be_hidden):
            for name in pages.unreached():
                if not (has_no_links and name.startswith(_folder(self._start))):
                    pages.remove(name)
        for name in (unreached := pages.unreached()):
            if self._failures < MOST_FAILURES_IN_A_ROW:
                await self._visit(URL(name), follows_links=False)
        self._failures = 0
        return [name for name in unreached if name not in pages.gone]

    def _check_failures(self) -> None:
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            raise _Failed(f"{self._failures} pages in a row could not be read.")

    async def _visit(self, url: URL, *, follows_links: bool = True) -> None:
        asked = str(url)
        await self._store.write(sources.hold, self._run, fetched=self._fetched)
        try:
            await self._read(asked, await self._fetcher.fetch(url), follows_links=follows_links)
            self._failures = 0
        except Excluded as error:
            self._problems.append(storable(f"{url}: {error}"))
            if error.status or error.refused == url:
                self._pages.remove(asked)
            else:
                self._pages.gives_no_text(asked)
        except (Unreachable, Invalid, TooLarge) as error:
            self._whole = False
            self._failures += isinstance(error, Unreachable)
            self._problems.append(storable(f"{url}: {error}"))
            self._pages.fails(asked)

    async def _read(self, asked: str, page: Page, *, follows_links: bool = True) -> None:
        name, pages = str(page.url), self._pages
        if self._folder is None and _SITEMAP.match(page.content) and not self._format(page):
            sitemap = await self._workers.ask(jobs.ReadSitemap(page.content), jobs.Sitemap)
            more = sitemap.sitemaps[: max(MOST_SITEMAPS - len(self._sitemaps), 0)]
            self._sitemaps.update(more)
            return self._enqueue([*sitemap.pages, *more])
        if asked in self._sitemaps:
            raise Unreachable("it is no sitemap")
        if len(name) > LONGEST_URL or (name != asked and self._is_outside(name)):
            return pages.gives_no_text(asked)
        if not (kind := self._format(page)):
            raise Excluded(f"{page.media_type} is not a format that can be read")
        if pages.is_settled(asked, name):
            return None
        self._seen.add(page.url)
        file = File(name, kind, page.content, page.url.name or name, name, self._run.name, _known(page.charset))
        sheets, waits = await self._style_sheets.of(page, file.charset) if kind == "html" else ({}, False)
        admits = partial(pages.wait if waits else pages.admits, asked, name)
        may_be_a_notice = kind in ("html", "text")
        file = replace(file, style_sheets=sheets, repeats=pages.digests, admits=admits if may_be_a_notice else None)
        found = await self._take_in(self._run.base, file, lambda conn: sources.hold(conn, self._run))
        if not found.has_text:
            pages.gives_no_text(asked, name, has_links=bool(found.links))
        elif not may_be_a_notice:
            pages.take(asked, name, found.digest)
        return self._enqueue(filter(_is_readable, found.links if follows_links and self._folder else ()))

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
