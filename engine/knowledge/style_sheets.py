"""The style sheets that a crawled site links. They tell what its pages hide or strike out."""

from contextlib import suppress

from yarl import URL

from engine.documents import css_imports, jobs
from engine.documents.workers import Workers
from engine.knowledge.doubts import Doubts
from engine.knowledge.fetcher import Excluded, Fetcher, Page, Unreachable

MOST_SHEETS = 100
MOST_CHARACTERS = 3_000_000
"""Of all sheets in one refresh."""

_MAY_PASS = (408, 425, 429)


class StyleSheets:
    def __init__(self, fetcher: Fetcher, workers: Workers, doubts: Doubts) -> None:
        self._fetcher = fetcher
        self._workers = workers
        self._doubts = doubts
        self._texts: dict[URL, str | None] = {}
        self._awaited: set[URL] = set()
        """Those that have failed in a way that may pass, or import one that has."""

    async def of(self, page: Page, charset: str | None) -> tuple[dict[str, str], bool]:
        """The texts of those that can be had, by their addresses as the page writes them, and if one is awaited."""
        found = await self._workers.ask(jobs.FindStyleSheets(page.content, str(page.url), charset), jobs.StyleSheets)
        return await self._all(page.url, found.urls)

    async def _all(self, base: URL, addresses: dict[str, str]) -> tuple[dict[str, str], bool]:
        texts, waits = {}, False
        for written, address in addresses.items():
            with suppress(ValueError):
                url = base.join(URL(address))
                if url not in self._texts and len(self._texts) < MOST_SHEETS:
                    self._texts[url] = ""  # Sheets may import each other in a circle.
                    self._texts[url] = await self._text(url)
                if (text := self._texts.get(url)) is not None:
                    texts[written] = text
                waits = waits or url in self._awaited
        return texts, waits

    async def _text(self, url: URL) -> str | None:
        """Empty for a sheet that browsers lack too. None for one that they may have, while we do not."""
        try:
            sheet = await self._fetcher.fetch(url)
            if sheet.media_type == "text/html":
                raise Unreachable("it is a page")
        except Excluded as error:
            return "" if error.status else None
        except Unreachable as error:
            may_pass = error.status in _MAY_PASS or not 400 <= error.status < 500
            name = str(url.with_query(None))  # Some sites add the time, so that no cache keeps the sheet.
            if may_pass and not self._doubts.confirm(name, "this style sheet fails, so pages are read without it"):
                self._awaited.add(url)
            return None
        if sheet.media_type != "text/css":
            return ""
        if len(sheet.content) > self._room():
            return None
        css = sheet.content.decode("utf-8-sig", "replace")
        imported, waits = await self._all(sheet.url, {each: each for each in css_imports.addresses(css)})
        if waits:
            self._awaited.add(url)
        fits = len(css) + sum(map(len, imported.values())) <= self._room()
        return css_imports.filled_in(css, imported) if fits else css

    def _room(self) -> int:
        return MOST_CHARACTERS - sum(len(text or "") for text in self._texts.values())
