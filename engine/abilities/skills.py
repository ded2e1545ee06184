"""Skills: the prompt holds only their descriptions, and the model loads one when it needs it."""

import unicodedata
from functools import partial
from typing import Any

from sqlalchemy import Connection

from engine.agents import Draft, Freezer, Outside, Settings
from engine.base.text import BYTES_PER_TOKEN
from engine.sessions import Work
from engine.skills import Platform, Skill, file_changes, library
from engine.store import Store, Use
from engine.tools import Result, Tool
from engine.turns import Ability, Offer

LOAD = "load_skill"

_PROMPT = (
    f"Skills are the team's instructions for particular tasks. When one fits the request, load it with {LOAD} "
    "before you answer, and follow it. You can read a skill's files, but cannot run its scripts. The skills:"
)
_DESCRIPTION = "Load the instructions of a skill, or one of the files that they name."
_PARAMETERS = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "The skill's name."},
        "file": {"type": "string", "description": "A file's path in the skill. Leave it out for the instructions."},
        "part": {"type": "integer", "minimum": 1, "description": "Which part of a long text, from 1."},
    },
    "required": ["name"],
}


class Skills(Ability):
    name = "skills"
    tool_names = (LOAD,)
    title = "Private skill"
    is_private = True

    def __init__(self, store: Store, platform: Platform) -> None:
        self._store = store
        self._platform = platform

    def is_on(self, draft: Draft) -> bool:
        return bool(draft.skills)

    def freeze(self, freezer: Freezer, draft: Draft) -> dict[str, Any]:
        """Private skills are copied. Their files stay in the store, under the copied id."""
        frozen = {}
        for name in dict.fromkeys(draft.skills):
            if skill := library.find(freezer.conn, name, freezer.agent):
                frozen[name] = {
                    field: getattr(skill, field) for field in ("id", "description", "instructions", "files")
                }
            elif not library.find(freezer.conn, name):
                freezer.problems.append(f"skills: there is no skill named {name!r}")
            freezer.uses.append(library.use_of(name, freezer.agent if skill else None))
        return frozen

    def comparable(self, conn: Connection, was: Any, now: Any) -> tuple[Any, Any]:
        sides: tuple[dict[str, Settings], ...] = ({}, {})
        for name in {**now, **was}:
            skills = was.get(name), now.get(name)
            files = file_changes.between(conn, *(skill and skill["id"] for skill in skills))
            for side, skill, its_files in zip(sides, skills, files, strict=True):
                if skill:
                    texts = {field: skill[field] for field in ("description", "instructions")}
                    side[name] = Settings(texts, files=its_files)
        return sides[0], sides[1]

    def restore(self, conn: Connection, agent: str, draft: Draft, frozen: Any) -> None:
        """Where the version used the organisation's skill, a private one of that name would hide it, and goes."""
        for name in draft.skills:
            library.make_current(conn, agent, name, frozen[name]["id"] if name in frozen else "")

    def keeps(self, conn: Connection, use: Use) -> bool:
        return use.kind == library.PRIVATE or (use.kind == library.SHARED and bool(library.find(conn, use.name)))

    async def inspect(self, agent: str, live: Draft | None, draft: Draft) -> Outside:
        await self._platform.refresh(draft.skills)
        return Outside()

    async def offer(self, work: Work) -> Offer:
        draft = work.snapshot.draft
        frozen = work.snapshot.body.frozen.get(self.name, {})
        found = {name: Skill(scope="private", name=name, left_out=[], updated_at=0, **frozen[name]) for name in frozen}
        if live := tuple(name for name in draft.skills if name not in frozen):
            await self._platform.refresh(live)
            found |= await self._store.lookup(library.find_shared, live)
        skills = {name: found[name] for name in draft.skills if name in found}
        if not skills:
            return Offer()
        listing = "".join(f"\n- {name}: {skill.description}" for name, skill in skills.items())
        # Less than the model gets of one result, or the middle of a part would be cut out.
        part_bytes = min(work.snapshot.input_tokens // 5, 20_000) * BYTES_PER_TOKEN
        load = partial(self._load, skills, part_bytes)
        return Offer(_PROMPT + listing, [Tool(LOAD, _DESCRIPTION, _PARAMETERS, load, safe=True, pure=True)])

    async def _load(self, skills: dict[str, Skill], part_bytes: int, arguments: dict[str, Any]) -> Result:
        if not (skill := skills.get(arguments["name"])):
            return Result(f"There is no such skill. The skills are: {', '.join(skills)}.", error=True)
        path = unicodedata.normalize("NFC", arguments.get("file", "")).replace("\\", "/").removeprefix("./")
        files = f"Its files: {', '.join(skill.files) or 'none'}."
        text: str | None
        if path.lower() in ("", "skill.md"):
            text = f"{skill.instructions}\n\n{files}" if skill.files else skill.instructions
        elif path not in skill.files:
            return Result(f"The skill has no such file. {files}", error=True)
        elif (text := await self._store.read(library.file_text, skill.id, path)) is None:
            return Result(
                "The skill has just been replaced. Its files can be read again in the next reply.", error=True
            )
        return _part(text, int(arguments.get("part", 1)), part_bytes)


def _part(text: str, number: int, size: int) -> Result:
    data = text.encode()
    count = -(-len(data) // size)
    if count <= 1:
        return Result(text or "The file is empty.")
    if number > count:
        return Result(f"There are only {count} parts.", error=True)
    start, end = (_between_characters(data, place * size) for place in (number - 1, number))
    more = f" Ask for part {number + 1} to read on." if number < count else ""
    return Result(f"{data[start:end].decode()}\n[Part {number} of {count}.{more}]")


def _between_characters(data: bytes, place: int) -> int:
    while place < len(data) and data[place] & 0xC0 == 0x80:
        place += 1
    return place
