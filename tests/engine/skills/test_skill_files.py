"""A skill reads the same however it was saved, or is refused by its cause."""

import stat
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import Problem
from engine.skills.package import LARGEST, Package, from_upload
from tests.skill_files import skill_md, zipped

TEXT = skill_md("Rückgabe: order #7, or no", "Step one.\n\n---\n\nStep two.")
CLEAN = Package("Rückgabe: order #7, or no", "Step one.\n\n---\n\nStep two.", {}, [])


def unflagged(files, name, encoding):
    """A zip in which "@" stands for a name in this encoding, which the zip does not declare."""
    filler = "@" * len(name.encode(encoding))
    content = zipped({path.replace("@", filler): text for path, text in files.items()}, zipfile.ZIP_STORED)
    return content.replace(filler.encode(), name.encode(encoding))


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        f"\n\n{TEXT}".replace("---\nname", "--- \nname").encode(),
        TEXT.replace("description: ", "description: >\n  ").encode(),
        TEXT.replace("description: ", "description:\xa0").encode(),
        zipped({"skill.MD": TEXT}),
    ],
    ids=["plain", "Notepad", "PowerShell", "loose", "folded", "pasted", "zip"],
)
def test_every_way_of_saving_gives_the_same_skill(content):
    assert from_upload(content) == CLEAN


def test_zips_of_macos_and_windows_give_the_same_files():
    mac = {"returns/": "", "returns/SKILL.md": TEXT, "returns/notes/@.md": "A", "returns/.DS_Store": b"\0"}
    mac |= {"__MACOSX/returns/._SKILL.md": b"\0\5", "returns/logo.png": b"\x89PNG"}
    windows = {"My\\returns\\": "", "My\\returns\\SKILL.md": TEXT, "My\\returns\\notes\\@.md": "A"}
    windows |= {"My\\returns\\Thumbs.db": b"\0", "My\\returns\\logo.png": b"\x89PNG"}
    expected = Package(CLEAN.description, CLEAN.instructions, {"notes/Größe.md": "A"}, ["logo.png"])
    assert from_upload(unflagged(mac, unicodedata.normalize("NFD", "Größe"), "utf-8")) == expected
    assert from_upload(unflagged(windows, "Größe", "cp850")) == expected


def link():
    member = zipfile.ZipInfo("notes.md")
    member.external_attr = stat.S_IFLNK << 16
    return zipped({"SKILL.md": TEXT, member: "../notes.md"})


def encrypted():
    content = bytearray(zipped({"SKILL.md": TEXT}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


REFUSED = {
    "must begin": b"# Returns",
    "needs a line `description": b"---\nname: a\n---\nSteps.",
    "needs instructions": skill_md(instructions="").encode(),
    "not valid YAML": b"---\ndescription: 'open\n---\nSteps.",
    "nested more than": b"---\na: " + b"[" * 15_000 + b"\n---\nSteps.",
    "not UTF-8": TEXT.encode("cp1252"),
    "no SKILL.md": zipped({"README.md": TEXT}),
    "more than one skill": zipped({"a/SKILL.md": TEXT, "b/SKILL.md": TEXT}),
    "'../a.md' leads out": zipped({"SKILL.md": TEXT, "../a.md": ""}),
    "'/a.md' leads out": zipped({"SKILL.md": TEXT, "/a.md": ""}),
    "is a link": link(),
    "password": encrypted(),
    "damaged": zipped({"SKILL.md": TEXT})[:-30],
    "once unpacked": zipped({"SKILL.md": TEXT, "big.txt": b" " * LARGEST}),
    "500 files": zipped({f"{number}.md": "" for number in range(501)}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(Problem) as refusal:
        from_upload(REFUSED[cause])
    assert cause in refusal.value.message


@given(st.lists(st.tuples(st.integers(2, 300), st.integers(0, 255)), max_size=4))
def test_a_damaged_zip_is_read_or_refused(damage):
    content = bytearray(zipped({"SKILL.md": TEXT, "ü.md": "A"}))
    for place, byte in damage:
        content[place % len(content)] = byte
    try:
        assert from_upload(bytes(content)).instructions == CLEAN.instructions
    except Problem as refusal:
        assert refusal.code in ("invalid_skill", "skill_too_large")
