"""A small base is searched in memory once it is in use, with the same results."""

import random

import pytest

from engine.knowledge import term_index
from tests.knowledge import texts, upload
from tests.site import ok


@pytest.mark.both_stores
async def test_memory_ranks_as_the_database_does_and_follows_a_change(site, monkeypatch):
    dice, words = random.Random(1), [f"{start}{end}" for start in ("bike", "lamp", "bell") for end in "abcdefgh"]
    for number in range(12):
        ok(await upload(site, f"{number}.txt", " ".join(dice.choices(words, k=dice.randrange(5, 60)))))
    queries = [" ".join(dice.sample(words, 3)) for _ in range(8)]
    monkeypatch.setattr(term_index, "MOST_PASSAGES_IN_MEMORY", 0)
    from_the_database = [await texts(site, query) for query in queries]
    assert all(from_the_database)

    await site.restart()
    monkeypatch.setattr(term_index, "MOST_PASSAGES_IN_MEMORY", 100)
    monkeypatch.setattr(term_index, "TERMS_FOR_A_PASSAGE", -1)
    monkeypatch.setattr(term_index, "_LISTS", {})
    assert [await texts(site, query) for query in queries] == from_the_database
    ok(await upload(site, "0.txt", "A saddle."))
    assert await texts(site, "saddle") == ["A saddle."]
