"""Platform skills: a folder of the installation, copied to the store whenever its files change."""

import asyncio
import logging
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from engine.base.config import NAME_PATTERN, NAME_RULE
from engine.base.service import Service
from engine.base.tasks import Tasks
from engine.errors import Conflict, Invalid, StartError, TooLarge
from engine.skills import library, package
from engine.store import Store

log = logging.getLogger(__name__)

REFRESH_SECONDS = 10

_Stamp = list[tuple[Path, int, int]]


class Platform(Service):
    def __init__(self, store: Store, folder: Path | None) -> None:
        self._store = store
        self._folder = folder
        self._stamps: dict[str, _Stamp] = {}
        self._copying = asyncio.Lock()
        self.problems: dict[str, str] = {}
        """Why a skill in the store is not what the folder has, by name."""

    async def start(self, tasks: Tasks) -> None:
        if self._folder and not self._folder.is_dir():
            raise StartError(f"STELLWERK_SKILLS_DIR names {self._folder}, which is not a folder.")
        await self.refresh_all()
        if self._folder:
            tasks.every(REFRESH_SECONDS, self.refresh_all)

    async def refresh_all(self) -> None:
        present = await asyncio.to_thread(self._names)
        shared = await self._store.lookup(library.find_all)
        stored = {skill.name for skill in shared if skill.scope == "platform"}
        for name in (self._stamps.keys() & present) - {skill.name for skill in shared}:
            del self._stamps[name]  # Its name may have become free.
        await self.refresh(present)
        for name in (self._stamps.keys() | self.problems.keys() | stored) - present:
            self._stamps.pop(name, None)
            try:
                if name in stored:
                    await self._store.read(library.refuse_if_used, name)  # A write would empty the store's caches.
                    await self._store.configure(_remove, name)
                self.problems.pop(name, None)
            except Conflict as error:
                self._note(name, f"Its folder is gone, and its last copy stays. {error}")

    async def refresh(self, names: Collection[str]) -> None:
        """A skill that cannot be read stays as it was."""
        if not (self._folder and names):
            return
        for name, stamp in (await asyncio.to_thread(_stamps, self._folder, names)).items():
            async with self._copying:
                if stamp != self._stamps.get(name):
                    await self._copy(name, self._folder / name)
                    self._stamps[name] = stamp

    async def _copy(self, name: str, folder: Path) -> None:
        try:
            if not re.fullmatch(NAME_PATTERN, name):
                raise Invalid("invalid_skill", f"A skill's folder has a name of {NAME_RULE}.")
            await self._store.configure(_put, name, await asyncio.to_thread(package.from_folder, folder))
            self.problems.pop(name, None)
        except (Invalid, Conflict, TooLarge) as error:
            self._note(name, error.message)

    def _names(self) -> set[str]:
        folders = self._folder.glob("[!.]*") if self._folder else ()
        return {folder.name for folder in folders if folder.is_dir()}

    def _note(self, name: str, problem: str) -> None:
        if self.problems.get(name) != problem:
            log.warning("The platform skill %s: %s", name, problem)
        self.problems[name] = problem


def _stamps(root: Path, names: Collection[str]) -> dict[str, _Stamp]:
    stamps = {}
    for name in names:
        with suppress(OSError):  # It is being rewritten.
            if (root / name).is_dir():
                files = [(path, path.stat()) for path in package.files_in(root / name)]
                stamps[name] = [(path, status.st_ctime_ns, status.st_size) for path, status in files]
    return stamps


def _put(conn: Connection, name: str, contents: package.Package) -> None:
    if (old := library.find(conn, name)) and old.scope != "platform":
        raise Conflict("name_taken", "An organisation skill has this name, and is used instead.")
    library.put(conn, "platform", name, contents)


def _remove(conn: Connection, name: str) -> None:
    """Another replica may have been first."""
    if (skill := library.find(conn, name)) and skill.scope == "platform":
        library.remove(conn, name)
