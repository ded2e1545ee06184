"""Reading a skill as people hand it over: a SKILL.md, a zip or a folder. Nothing in it is run or written to disk."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from engine.base import yaml_text
from engine.base.text import storable
from engine.errors import Invalid, TooLarge

LARGEST = 10_000_000
"""The most bytes of a skill, both as uploaded and unpacked."""
MOST_FILES = 500
LONGEST_INSTRUCTIONS = 100_000
LONGEST_DESCRIPTION = 1024

_FRONT_MATTER = re.compile(r"\s*?^---[ \t]*\n(.{0,20000}?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_BARE_DESCRIPTION = re.compile(r"^description:[ \t]+(?=[^\s|>\"'])", re.MULTILINE)
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "__pycache__")
_UTF8_NAME = 0x800
_ENCRYPTED = 0x1


@dataclass(frozen=True)
class Package:
    description: str
    instructions: str
    files: dict[str, str]
    """The text of each other file, by its path from SKILL.md."""
    left_out: list[str]
    """The files that are not Unicode text, or lie outside the skill's folder."""


def from_upload(content: bytes) -> Package:
    if len(content) > LARGEST:
        raise _too_large()
    return _package(_unzip(content) if content.startswith(b"PK") else {"SKILL.md": content})


def from_folder(folder: Path) -> Package:
    try:
        paths = list(files_in(folder))
        _check_sizes([path.stat().st_size for path in paths])
        return _package({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})
    except OSError as error:
        raise _refusal(f"{Path(error.filename or folder).name}: {error.strerror}") from None


def files_in(folder: Path) -> Iterator[Path]:
    """A link that leads out of the folder is passed over, so that no file of the server reaches a prompt."""
    root = folder.resolve()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not _is_clutter(path.relative_to(folder).parts) and path.resolve().is_relative_to(root):
            yield path


def _unzip(content: bytes) -> dict[str, bytes]:
    if content.count(b"PK\x01\x02") > MOST_FILES * 20:  # Listing them would already take long.
        raise _too_large()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members: dict[str, zipfile.ZipInfo] = {}
            for member in archive.infolist():
                is_folder = member.filename.endswith(("/", "\\"))
                if (path := _path_of(member)).parts and not is_folder and not _is_clutter(path.parts):
                    _check_member(member, str(path), members)
                    members[str(path)] = member
            _check_sizes([member.file_size for member in members.values()])
            return {path: archive.open(member).read(member.file_size + 1) for path, member in members.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError):
        raise _refusal("the zip is damaged or incomplete") from None


def _path_of(member: zipfile.ZipInfo) -> PurePosixPath:
    """macOS writes names in decomposed UTF-8 without saying so, and Windows PowerShell writes backslashes."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        as_utf8 = name.encode("cp437", "replace").decode(errors="replace")
        name = name if "\ufffd" in as_utf8 or "?" in as_utf8 else as_utf8
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    if ".." in path.parts or (path.is_absolute() and path.name) or re.match("[A-Za-z]:", name):
        raise _refusal(f"{name[:200]!r} leads out of the zip's folder")
    return path


def _check_member(member: zipfile.ZipInfo, path: str, earlier: Iterable[str]) -> None:
    if len(path) > 300 or not path.isprintable():
        raise _refusal(f"the name {path[:80]!r} is too long or holds a control character")
    if path in earlier:
        raise _refusal(f"the zip holds {path!r} twice")
    if member.flag_bits & _ENCRYPTED:
        raise _refusal("the zip is encrypted with a password")
    if stat.S_ISLNK(member.external_attr >> 16):
        raise _refusal(f"{path!r} is a link, not a file")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _refusal("the zip uses a compression method other than Deflate")


def _check_sizes(sizes: list[int]) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > LARGEST:
        raise _too_large()


def _is_clutter(parts: Iterable[str]) -> bool:
    return any(part.startswith(".") or part.lower() in _CLUTTER for part in parts)


def _package(contents: dict[str, bytes]) -> Package:
    mains = sorted((path for path in contents if PurePosixPath(path).name.lower() == "skill.md"), key=len)
    if not mains:
        raise _refusal("it holds no SKILL.md")
    root = mains[0][: -len("SKILL.md")]
    if others := [path for path in mains if not path.startswith(root)]:
        raise _refusal(f"it holds more than one skill: {mains[0]} and {others[0]}")
    if (main := _text(contents.pop(mains[0]))) is None:
        raise _refusal("SKILL.md is not UTF-8 text, or holds a NUL character")
    texts = {path.removeprefix(root): _text(content) for path, content in contents.items() if path.startswith(root)}
    files = {path: text for path, text in sorted(texts.items()) if text is not None}
    outside = [path for path in contents if not path.startswith(root)]
    return Package(*_split(main), files, sorted([*texts.keys() - files.keys(), *outside]))


def _text(content: bytes) -> str | None:
    try:
        text = yaml_text.decode(content)
    except UnicodeError:
        return None
    return None if "\x00" in text or content.startswith(b"%PDF") else text


def _split(text: str) -> tuple[str, str]:
    """The description and the instructions."""
    if not (match := _FRONT_MATTER.match(text)):
        raise _refusal("SKILL.md must begin with its name and description between two lines of ---")
    # People write ": " and " #" in a description without quotes, where YAML would fail or cut it short.
    front_matter = _BARE_DESCRIPTION.sub("description: >-\n ", match[1].replace("\xa0", " "))
    try:
        fields = yaml_text.load(front_matter)
    except ValueError as error:
        raise _refusal(
            f"the front matter of SKILL.md is not valid YAML: {str(error).partition(': ')[2] or error}"
        ) from None
    description = fields.get("description") if isinstance(fields, dict) else None
    description = storable(" ".join(description.split())) if isinstance(description, str) else ""
    instructions = match[2].strip()
    if not 0 < len(description) <= LONGEST_DESCRIPTION:
        raise _refusal(f"SKILL.md needs a line `description: ...` of at most {LONGEST_DESCRIPTION:,} characters")
    if not 0 < len(instructions) <= LONGEST_INSTRUCTIONS:
        raise _refusal(f"SKILL.md needs instructions below the second ---, at most {LONGEST_INSTRUCTIONS:,} characters")
    return description, instructions


def _refusal(why: str) -> Invalid:
    return Invalid("invalid_skill", f"The skill cannot be read: {why}.")


def _too_large() -> TooLarge:
    return TooLarge("skill_too_large", f"A skill may have {MOST_FILES} files and {LARGEST:,} bytes once unpacked.")
