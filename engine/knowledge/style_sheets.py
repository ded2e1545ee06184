"""The style sheets that a crawled site links on its own server. They tell what its pages hide or strike out."""

from contextlib import suppress

from yarl import URL

from engine.documents import jobs
from engine.documents.workers import Workers
from engine.knowledge.fetcher import Excluded, Fetcher, Page, Unreachable

MOST_SHEETS = 100
MOST_CHARACTERS = 3_000_000
"""Of all sheets in one refresh."""


class StyleSheets:
    def __init__(self, fetcher: Fetcher, workers: Workers) -> None:
        self._fetcher = fetcher
        self._workers = workers
        self._texts: dict[URL, str] = {}

    async def of(self, page: Page, charset: str | None) -> dict[str, str]:
        """Their texts, by their addresses as the page writes them. Each is fetched once."""
        found = await self._workers.ask(jobs.FindStyleSheets(page.content, str(page.url), charset), jobs.StyleSheets)
        texts = {}
        for written, address in found.urls.items():
            with suppress(ValueError):
                if (url := URL(address)).origin() == page.url.origin():
                    texts[written] = await self._text(url)
        return texts

    async def _text(self, url: URL) -> str:
        """Empty for a sheet that cannot be had, without which a browser shows the page too."""
        room = MOST_CHARACTERS - sum(map(len, self._texts.values()))
        if url not in self._texts and len(self._texts) < MOST_SHEETS:
            self._texts[url] = ""
            with suppress(Excluded, Unreachable):
                sheet = await self._fetcher.fetch(url)
                if sheet.media_type == "text/css" and len(sheet.content) <= room:
                    self._texts[url] = sheet.content.decode("utf-8-sig", "replace")
        return self._texts.get(url, "")
