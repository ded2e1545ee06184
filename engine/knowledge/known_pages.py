"""What one refresh makes of a source's pages.

A site may answer 200 with a notice. So a page keeps its earlier version, until the doubt is confirmed, if it gives
no text, loses most of it, or gets that of another page. A page whose words have changed is put off, and is judged when
all others have been seen.
"""

from engine.knowledge import sources, wording
from engine.knowledge.doubts import Doubts
from engine.knowledge.rewrites import LONGEST_NOTICE, Rewrite, Rewrites
from engine.knowledge.sources import Run
from engine.store import Store

_NOTICE = "what it gives now may be a notice, as during maintenance"


class KnownPages:
    """A page is `asked` for by one address, and has the `name` of that to which its redirects lead."""

    def __init__(self, store: Store, doubts: Doubts) -> None:
        self._store = store
        self._doubts = doubts
        self._rewrites = Rewrites()
        self._taken: set[str] = set()
        self._reached: set[str] = set()
        self._waiting: set[str] = set()
        """The known pages that wait for a style sheet."""
        self._put_off: dict[str, str] = {}
        """For each page that is judged later, the address to ask for again."""
        self._is_judging = False
        self._has_lost_links = False
        self.earlier: dict[str, int] = {}
        """The versions that the source had before, by name."""
        self.digests: set[str] = set()
        """Those of the pages that were taken."""
        self.counted: set[str] = set()
        """The pages that count towards the source's limit."""
        self.gone: set[str] = set()
        self.has_news = False
        """Whether a page is new or gives nothing, and so perhaps a notice in place of its links."""
        self.has_losses = False
        """Whether a known page may have been replaced by a notice."""

    async def load(self, run: Run) -> None:
        self.earlier = await self._store.read(sources.pages, run)

    def is_settled(self, asked: str, name: str) -> bool:
        """Whether the answer only repeats a page that has been read, and says nothing about another."""
        return name in self._taken and (asked == name or asked not in self.earlier)

    async def admits(self, asked: str, name: str, version: int, digest: str) -> bool:
        """Whether the text in this version may go live as the page `name`."""
        page = self._page(asked, name)
        if page != name and name in self.earlier and name not in self._reached:  # The answer is that of two pages.
            return await self.admits(name, name, version, digest) | await self.admits(asked, name, version, digest)
        self._reached.add(page)
        is_repeat = page not in self.earlier and digest in self.digests
        if self.earlier and self.earlier.get(page) != version and not is_repeat:
            before = await self._store.read(wording.of, self.earlier[page]) if page in self.earlier else None
            rewrite = Rewrite(before, await self._store.read(wording.of, version), digest)
            self.has_news |= before is None
            if not rewrite.is_plain or self._rewrites.has(digest):
                if not self._is_judging:
                    self._judge_later(asked, page, rewrite)
                    return False
                if self._is_in_doubt(page, rewrite):
                    return False
        self.take(asked, name, digest)
        return True

    async def wait(self, asked: str, name: str, version: int, digest: str) -> bool:
        """Stands in for `admits` while a style sheet of the page is awaited. A new page has no version to keep."""
        if not (known := self.earlier.keys() & {asked, name}):
            return await self.admits(asked, name, version, digest)
        for pages in (self._reached, self.counted, self._waiting):
            pages.update(known)
        self.has_news = True
        return False

    def take(self, asked: str, name: str, digest: str) -> None:
        """Of pages with one text, such as `/` and `/index.html`, the first stays."""
        self._reached |= {asked, name}
        if asked != name:
            self.remove(asked)
        if digest not in self.digests:
            self._taken.add(name)
            self.digests.add(digest)
            self.counted.add(name)
            self.gone.discard(name)
        elif name not in self._taken:
            self.remove(name)

    def remove(self, name: str) -> None:
        self._reached.add(name)
        self.counted.discard(name)
        self.gone.add(name)

    def fails(self, name: str) -> None:
        self._reached.add(name)

    def gives_no_text(self, asked: str, name: str = "", *, has_links: bool = False) -> None:
        self.has_news |= not has_links
        if (page := self._page(asked, name)) in self.earlier and page not in self._taken:
            self.has_losses = True
            self.lose(page, _NOTICE)

    def lose(self, name: str, finding: str) -> None:
        if self._doubts.confirm(name, finding):
            self.remove(name)
        else:
            self._reached.add(name)
            self.counted.add(name)

    def unreached(self) -> list[str]:
        return sorted(self.earlier.keys() - self._reached)

    def give_one_text(self) -> bool:
        """Whether several known pages have got one and the same text, and none has its own. That is never believed."""
        return self._rewrites.are_all_alike() and not self._taken & self.earlier.keys()

    def begin_judging(self, *, has_lost_links: bool) -> list[str]:
        """Gives the addresses to ask for again, known pages first."""
        self._is_judging, self._has_lost_links = True, has_lost_links
        return [self._put_off[page] for page in sorted(self._put_off, key=lambda page: page not in self.earlier)]

    def has_any(self) -> bool:
        """Whether any page has given text, be it in doubt."""
        return bool(self._taken or self._put_off or self._waiting)

    def _page(self, asked: str, name: str) -> str:
        return asked if asked in self.earlier else name

    def _judge_later(self, asked: str, page: str, rewrite: Rewrite) -> None:
        if page not in self._put_off:
            self._rewrites.add(rewrite)
            self._put_off[page] = asked
            self.counted.add(page)
        self.has_losses |= rewrite.replaces or (rewrite.before is not None and len(rewrite.after) <= LONGEST_NOTICE)

    def _is_in_doubt(self, page: str, rewrite: Rewrite) -> bool:
        is_shared = self._rewrites.is_shared(rewrite)
        if rewrite.before is None:  # A notice is not added either.
            is_notice = self._has_lost_links or (is_shared and bool(self._doubts.open))
        else:
            is_repeat = rewrite.digest in self.digests and not rewrite.is_plain
            is_notice = is_shared or is_repeat or rewrite.shrinks or self._has_lost_links
        return is_notice and not self._doubts.confirm(page, _NOTICE)
