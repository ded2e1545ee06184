"""Writing into SQLite's file harms no row, whatever the rows hold, and a file of an unknown form is left alone."""

import os
import random
import sqlite3
import struct
from contextlib import closing, contextmanager

import pytest

from engine.store import residue
from engine.store.file_format import Layout, UnknownForm, leftover

MARKER = b"Zq7marker4xk"
TABLES = {"plain": "(id INTEGER PRIMARY KEY, body UNIQUE)", "keyed": "(id PRIMARY KEY, body) WITHOUT ROWID"}


@contextmanager
def database(path, *pragmas):
    with path.open("w+b", buffering=0) as file, closing(sqlite3.connect(path)) as raw:
        raw.isolation_level = None
        for pragma in (*pragmas, "journal_mode=WAL", "secure_delete=ON", "synchronous=OFF"):
            raw.execute(f"PRAGMA {pragma}")
        for name, columns in TABLES.items():
            raw.execute(f"CREATE TABLE {name} {columns}")
        yield raw, file


def content(file):
    return os.pread(file.fileno(), 2**30, 0)


def imitation(dice, page_size):
    """The headers of empty b-tree pages and of trunks, so close together that some begin a page's content."""
    btree = struct.pack(">BHHHB", dice.choice([2, 5, 10, 13]), 0, 0, page_size % 65536, 0)
    pattern = dice.choice([btree, btree, btree[:1], struct.pack(">III", 2, 1, 3), dice.randbytes(7)])
    size = dice.randrange(dice.choice([40, 40, 300, page_size, 3 * page_size]))
    return (pattern * (size // len(pattern) + 1))[:size]


def wipe_whole(raw, file, between=lambda: None):
    wipe = residue.Wipe(file)
    while not wipe.step(raw):
        between()
    wipe.end(raw)


@pytest.mark.parametrize(
    ("seed", "page_size", "has_holes"),
    [(0, 512, True), (1, 1024, False), (2, 4096, True), (3, 4096, False), (4, 32768, True), (5, 65536, True)],
)
def test_wipes_and_holes_among_random_writes_harm_no_row(tmp_path, monkeypatch, seed, page_size, has_holes):
    monkeypatch.setattr(residue, "SLICE_PAGES", 32)
    monkeypatch.setattr(residue, "_vacuum", lambda _: pytest.fail("The file was not understood."))
    if not has_holes:
        monkeypatch.setattr(residue, "_fallocate", None)
    dice, path, words = random.Random(seed), tmp_path / "things.db", {}
    expected = {name: {} for name in TABLES}
    with database(path, f"page_size={page_size}") as (raw, file):
        raw.execute("CREATE VIRTUAL TABLE words USING fts5(body)")

        def delete(name, keys):
            for key in keys:
                raw.execute(f"DELETE FROM {name} WHERE id = ?", [key])
                expected[name].pop(key, None)

        def write(times=4, marks=(b"",)):
            raw.execute("BEGIN")
            for _ in range(times):
                name, key = dice.choice(list(TABLES)), dice.randrange(300)
                expected[name][key] = dice.randbytes(8) + dice.choice(marks) + imitation(dice, page_size)
                words[key] = f"word{dice.randrange(5)} filler{dice.random()}"
                raw.execute(f"REPLACE INTO {name} VALUES (?, ?)", [key, expected[name][key]])
                raw.execute("REPLACE INTO words (rowid, body) VALUES (?, ?)", [key, words[key]])
                delete(name, [dice.randrange(300)])
            raw.execute("COMMIT")

        def check():
            with closing(sqlite3.connect(path)) as uncached:
                assert uncached.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                assert {name: dict(uncached.execute(f"SELECT * FROM {name}")) for name in TABLES} == expected
                found = dict(uncached.execute("SELECT rowid, body FROM words('word1')"))
                assert found == {key: text for key, text in words.items() if text.startswith("word1")}
            raw.execute("INSERT INTO words (words) VALUES ('integrity-check')")

        for _ in range(3):
            write(200, marks=(b"", MARKER * 3))
            raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            raw.execute("PRAGMA secure_delete=FAST")  # As on a full disk: freed pages keep their content.
            for name, rows in expected.items():
                delete(name, [key for key, body in rows.items() if MARKER in body])
            raw.execute("PRAGMA secure_delete=ON")
            assert MARKER in content(file)
            residue.release_free_space(raw, file)
            check()
            wipe_whole(raw, file, between=write)
            check()
            assert MARKER not in content(file)


@pytest.fixture
def emptied(tmp_path):
    """Its free pages still hold the marker. Gives the connection, the file and the place of the first trunk."""
    with database(tmp_path / "things.db") as (raw, file):
        raw.executemany("INSERT INTO keyed VALUES (?, ?)", [(1, MARKER * 3000), (2, b"stays" * 3000)])
        raw.executescript("PRAGMA secure_delete=FAST; DELETE FROM keyed WHERE id = 1; PRAGMA wal_checkpoint(TRUNCATE)")
        layout = Layout.read(file.fileno())
        yield raw, file, layout.start_of(layout.first_trunk)


def number(value):
    return value.to_bytes(4)


FAULTS = {
    "another magic": lambda trunk, whole: (14, b"4"),
    "an odd page size": lambda trunk, whole: (16, b"\x10\x01"),
    "a later format": lambda trunk, whole: (18, b"\x03"),
    "reserved bytes": lambda trunk, whole: (20, b"\x08"),
    "too many pages": lambda trunk, whole: (28, number(2**25)),
    "a later schema format": lambda trunk, whole: (44, number(5)),
    "pointer maps": lambda trunk, whole: (52, number(3)),
    "a use of the spare bytes": lambda trunk, whole: (91, b"\x01"),
    "a stale number of pages": lambda trunk, whole: (92, number(999)),
    "a miscounted free list": lambda trunk, whole: (36, number(1)),
    "a trunk that follows itself": lambda trunk, whole: (trunk, whole[32:36]),
    "a trunk beyond the end": lambda trunk, whole: (trunk, number(999)),
    "an overfull trunk": lambda trunk, whole: (trunk + 4, number(1023)),
    "a free first page": lambda trunk, whole: (trunk + 8, number(1)),
    "a leaf beyond the end": lambda trunk, whole: (trunk + 8, number(999)),
    "a leaf that is listed twice": lambda trunk, whole: (trunk + 8, whole[trunk + 12 : trunk + 16]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_file_of_an_unknown_form_is_left_to_sqlite(emptied, monkeypatch, fault):
    raw, file, trunk = emptied
    place, value = FAULTS[fault](trunk, content(file))
    os.pwrite(file.fileno(), value, place)
    before, vacuums = content(file), []
    monkeypatch.setattr(residue, "_vacuum", vacuums.append)
    with pytest.raises(UnknownForm):
        Layout.read(file.fileno()).free_list(file.fileno())
    for attempt in (residue.release_free_space, wipe_whole):
        try:
            attempt(raw, file)
        except sqlite3.DatabaseError as refusal:  # SQLite has read the header first.
            vacuums.append(refusal)
        assert content(file) == before
    assert vacuums and MARKER in before


def test_the_lock_byte_page_is_never_taken_for_another():
    for page_size in (512, 4096, 65536):
        layout, page = Layout(page_size, 2**22, 0, 0), 2**30 // page_size + 1
        assert [layout.can_hold_rows(page + step) for step in (-1, 0, 1)] == [True, False, True]


@pytest.mark.parametrize(
    ("free_block", "cell", "region"), [(0, 400, range(10, 400)), (0, 399, None), (0, 600, None), (200, 400, None)]
)
def test_a_page_whose_header_disagrees_with_its_cells_is_left_alone(free_block, cell, region):
    assert leftover(struct.pack(">BHHHBH", 13, free_block, 1, 400, 0, cell).ljust(512, b"x")) == region
