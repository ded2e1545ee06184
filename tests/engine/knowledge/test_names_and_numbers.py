"""Finding one product among many, by its part number or its name."""

import random

import pytest

from tests.knowledge import texts, upload
from tests.site import ok

WAYS_TO_WRITE = {
    "CH-2044": ["CH2044", "ch 2044", "Do you have ch–2044 in stock?", "CH - 2044", "CH 20 44"],
    "XT900": ["XT-900", "xt 900", "Xt.900"],
    "WF-M5120DW": ["m5120", "WFM5120DW", "wf m 5120 dw", "5120", "M-5120-DW"],
    "RK 450": ["RK450", "rk-450"],
    "NOR.0707-60": ["NOR070760", "nor 0707 60", "070760"],
    "4711 0815": ["47110815", "471-108-15"],
    "IT-7": ["it7", "Is IT 7 in stock?"],
    "ШК-15": ["шк15"],
}


@pytest.mark.both_stores
async def test_a_part_number_is_found_however_it_is_spaced_or_hyphenated(site):
    alike = [
        f"{prefix}-{n},Pad,{price}" for prefix in ("CH", "XT", "RK") for n, price in enumerate((2044, 900, 450), 11)
    ]
    rows = [*alike, *(f"BR-{n},Pad,{n}" for n in range(60)), *(f"{code},Part,4.90" for code in WAYS_TO_WRITE)]
    ok(await upload(site, "parts.csv", "\n".join(["SKU,Product,Price", *rows])))
    ok(await upload(site, "bikes.txt", "Each e-bike has a headlamp.\n\n型号AB-77的价格"))
    for code, ways in WAYS_TO_WRITE.items():
        for way in ways:
            assert code in (await texts(site, way))[0], way
    for query in ("ebikes", "head lamp", "有ab77吗"):
        assert "e-bike" in (await texts(site, query))[0]
    assert await texts(site, "490") == await texts(site, "ZZ9999") == []


def catalogue():
    """The Loire Gravel is described in none of the customer's words, and many other bikes in all of them."""
    draw = random.Random(3)
    about = ["A gravel bike for commuting, and good-looking", "Available soon", "For long tours", "For racing"]
    rivers = ["Loire", "Rhine", "Elbe", "Douro", "Tiber", "Volga", "Seine", "Thames"]
    names = [f"{river} {kind}" for river in rivers for kind in ("Gravel", "City", "Road", "Trail", "Tour", "Cargo")]
    rows = [
        f'{name},{size},{colour},"{"Steel frame" if name == "Loire Gravel" else draw.choice(about)}"'
        for name in names
        for size in ("S", "M", "L", "XL")
        for colour in ("red", "blue", "black", "green", "white")[: 1 if name == "Loire Gravel" else 5]
    ]
    return "\n".join(["Name,Size,Colour,About", *rows])


async def test_one_sentence_does_not_drown_what_another_asks_for(site, monkeypatch):
    monkeypatch.setattr("engine.knowledge.keywords.LARGEST_WITH_FUNCTION_WORDS", 100)
    ok(await upload(site, "bikes.csv", catalogue()))
    ok(await upload(site, "shipping.txt", "Shipping is free."))
    wish = "I am looking for a gravel bike for commuting."
    for question, size in {
        f"{wish} Is the Loire Gravel available in M?": "M",
        f"{wish} Is the Loire Gravel available in S?": "S",
        f"{wish} is the loire gravel available in xl".lower(): "XL",
        f"Hello! I would like the Loire Gravel in L. {wish}": "L",
    }.items():
        found = await texts(site, question)
        assert len(found) == 5 and any("Loire Gravel" in text and f"Size: {size}\n" in text for text in found), question
    assert "Shipping is free." in await texts(site, f"{wish} And the shipping?")
