"""Polite requests to a website: one at a time, with pauses, and only what robots.txt allows."""

import asyncio
from dataclasses import dataclass

import aiohttp
from protego import Protego
from yarl import URL

from engine.documents.jobs import LARGEST_FILE
from engine.errors import Invalid
from engine.guard import Guard

AGENT = "Stellwerk"
MOST_REDIRECTS = 5
LONGEST_WAIT = 60
LARGEST_ROBOTS = 512_000
TIMEOUT = aiohttp.ClientTimeout(total=120, connect=15, sock_read=30)


class _NotFetched(Exception):
    def __init__(self, message: str, status: int = 0, refused: URL | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.refused = refused
        """The address that we may not ask for. It can be where a redirect leads."""


class Unreachable(_NotFetched):
    """The page could not be fetched, but may well be there."""


class Excluded(_NotFetched):
    """The page is gone, or is not for us."""


@dataclass(frozen=True)
class Page:
    url: URL
    """The page's URL after all redirects."""
    status: int
    media_type: str
    charset: str | None
    content: bytes


class Fetcher:
    def __init__(self, guard: Guard, configured: URL, pause: float) -> None:
        self._guard = guard
        self._configured = configured
        self._pause = pause
        self._robots: dict[URL, Protego | Unreachable] = {}
        self._next = 0.0

    async def fetch(self, url: URL) -> Page:
        page = await self._follow(url, ask_robots=True)
        if page.status in (404, 410):
            raise Excluded(f"it answered {page.status}", page.status)
        if page.status != 200:
            raise Unreachable(f"it answered {page.status}", page.status)
        return page

    async def _follow(self, url: URL, *, ask_robots: bool) -> Page:
        for _ in range(MOST_REDIRECTS + 1):
            pause = self._pause
            if ask_robots:
                self._session(url)
                robots = await self._robots_of(url.origin())
                if not robots.can_fetch(str(url), AGENT):
                    raise Excluded("robots.txt forbids it", refused=url)
                pause = max(pause, min(robots.crawl_delay(AGENT) or 0, LONGEST_WAIT))
            if isinstance(answer := await self._get(url, pause), Page):
                return answer
            url = answer
        raise Unreachable("it redirects too often")

    async def _robots_of(self, origin: URL) -> Protego:
        """As RFC 9309 has it: without the file all is allowed, and while it cannot be had, nothing."""
        if origin not in self._robots:
            try:
                page = await self._follow(origin / "robots.txt", ask_robots=False)
                if page.status >= 500 or page.status == 429:
                    raise Unreachable(f"it answered {page.status}")
                rules = page.content[:LARGEST_ROBOTS].decode("utf-8-sig", "replace") if page.status == 200 else ""
                self._robots[origin] = await asyncio.to_thread(Protego.parse, rules)
            except (Unreachable, Excluded) as error:
                self._robots[origin] = Unreachable(f"its robots.txt cannot be read: {error}")
        if isinstance(robots := self._robots[origin], Unreachable):
            raise robots
        return robots

    def _session(self, url: URL) -> aiohttp.ClientSession:
        """Only the origin that an editor typed may be private. Any other came from a page or a redirect."""
        ours = self._configured
        trusted = (url.scheme, url.raw_host, url.port) == (ours.scheme, ours.raw_host, ours.port)
        try:
            return self._guard.session(url, trusted=trusted)
        except Invalid as error:
            raise Excluded(error.message, refused=url) from None

    async def _get(self, url: URL, pause: float, *, again: bool = True) -> Page | URL:
        session, clock = self._session(url), asyncio.get_running_loop().time
        await asyncio.sleep(self._next + pause - clock())
        try:
            async with session.get(
                url, headers={"User-Agent": AGENT}, timeout=TIMEOUT, allow_redirects=False
            ) as answer:
                if answer.status in (301, 302, 303, 307, 308) and "Location" in answer.headers:
                    return url.join(URL(answer.headers["Location"])).with_fragment(None)
                content = bytearray()
                while answer.status == 200 and (piece := await answer.content.read(65_536)):
                    content += piece
                    if len(content) > LARGEST_FILE:
                        raise Unreachable(f"it is over {LARGEST_FILE >> 20} MB")
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Unreachable(f"the request failed: {str(error) or 'timeout'}") from None
        finally:
            self._next = clock()
        wait = answer.headers.get("Retry-After", "")
        if answer.status in (429, 503) and again and wait.isdecimal() and float(wait) <= LONGEST_WAIT:
            return await self._get(url, max(pause, float(wait)), again=False)
        return Page(url, answer.status, answer.content_type, answer.charset, bytes(content))
