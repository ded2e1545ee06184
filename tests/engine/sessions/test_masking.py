import base64
import json

import pytest
from aiohttp import web
from sqlalchemy import insert, select, update

from engine.base import card_numbers
from engine.messages import Inbound, Origin
from engine.sessions import held_messages
from engine.store.tables import metadata
from engine.store.tables.config import agents, snapshots
from tests.site import ok, refused
from tests.standins.base import StandIn

CARD, MASK = "4539 1488 0343 6467", "[card ending 6467]"


@pytest.mark.parametrize(
    ("before", "number", "after"),
    [
        *(("Card: ", gap.join(CARD.split()), ".") for gap in ("", "  ", "-", " – ", ".", "\n", "\u00a0", ", ", "%20")),
        ("", " ".join("4539148803436467"), ""),
        ("", "45 39 14 88 03 43 64 67", " 12 27"),
        ("order 1234 ", "4539-1488 0343-6467", " 12/27 123"),
        ("カード", "４５３９１４８８０３４３６４６７", "です"),
        ("amex", "3782 822463 10005", ""),
        *(("", each, "") for each in ("2223003122003222", "6011111111111117", "30569309025904", "4222222222222")),
    ],
)
def test_a_card_number_is_found_however_it_is_spaced(before, number, after):
    assert next(card_numbers.find(before + number + after))[:2] == (len(before), len(before + number))


@pytest.mark.parametrize(
    "text",
    [
        "4539 1488 0343 6468",  # It fails Luhn's check. All the others pass it, or hold digits that do.
        "1234 5678 1234 5670",
        "453914880343649",
        "barcode 4000000000006",
        "tracking 00004539148803436467",
        "+4222222222222",
        "mobile 4917612345604",
        "order 302-1234567-8901208",
        "order 30212345678901208",
        "453-914880343-6467",
        "at 45.391488, 03.436467",
        "4.539148803436467",
        "DE24 4539 1488 0343 6467 00",
    ],
)
def test_other_numbers_are_left(text):
    assert not list(card_numbers.find(text))


async def stored(site):
    """All rows as text, but for the originals of files."""

    def read(conn):
        rows = [row for table in metadata.sorted_tables for row in conn.execute(select(table)).mappings()]
        return repr([dict(row) for row in rows if row.get("converted") is not False])

    return await site.app.engine.store.read(read)


async def test_no_way_in_stores_a_card_number_or_gives_it_to_the_model(site, model):
    async def transcribe(request):
        await request.read()
        return web.json_response({"text": f"Spoken {CARD}"})

    ears = StandIn()
    ears.app.router.add_post("/audio/transcriptions", transcribe)
    async with ears:
        await site.profile("ears", base_url=ears.url)
        agent = await site.agent(transcription_profile="ears")
        files = {f"{CARD}.txt": f"Written {CARD}".encode(), "voice.ogg": b"OggS".ljust(400)}
        attachments = [{"name": name, "data": base64.b64encode(data).decode()} for name, data in files.items()]
        context = {"form": [{CARD: 4539148803436467}]}
        await agent.ask(f"Typed {CARD}", attachments=attachments, context=context, user_name=CARD)
    said = [("user", f"Earlier {CARD}"), ("assistant", f"Repeated {CARD}"), ("user", "And?")]
    chat = {"model": "shop", "messages": [{"role": role, "content": text} for role, text in said]}
    ok(await agent.http.post("/v1/chat/completions", json=chat))
    held = Origin("shop", "bot"), "album", Inbound("group", f"Held {CARD}"), False
    await site.app.engine.store.write(held_messages.add, *held)

    sent, kept = repr([each.body for each in model.exchanges]), await stored(site)
    for way in ("Typed", "Written", "Spoken", "Earlier", "Repeated"):
        assert f"{way} {MASK}" in sent
    assert f"Held {MASK}" in kept
    assert not [form for form in (CARD, CARD.replace(" ", "")) if form in sent + kept]


async def test_a_retry_is_known_by_the_masked_message_even_after_a_publish(site, model):
    agent, key = await site.agent(), {"Idempotency-Key": "k"}
    first = ok(await agent.post(f"Mine is {CARD}", headers=key))
    await site.publish(masking={"cards": False})
    assert ok(await agent.post(f"Mine is {CARD}", headers=key))["receipt"] == first["receipt"]
    # What is stored cannot tell the number from another with the same ending, so it cannot confirm a guess.
    assert ok(await agent.post("Mine is 4539 1488 0384 6467", headers=key))["receipt"] == first["receipt"]
    refused(await agent.post(f"Yours is {CARD}", headers=key), 409, "idempotency_conflict")
    assert len(model.exchanges) == 1


async def test_the_team_adds_and_exempts_patterns(site, model):
    patterns = {"iban": r"[A-Z]{2}\d{2}(?: ?\d){12,30}", "slow": r"(x|xx)+y"}
    agent = await site.agent(masking={"patterns": patterns, "exempt": {"voucher": r"GIFT-[\d ]{19}"}})
    await agent.ask(f"DE89 3704 0044 0532 0130 00, GIFT-{CARD} or {CARD}")
    assert model.exchanges[-1].new_input == [f"[masked iban], GIFT-{CARD} or {MASK}"]
    await agent.ask("xy " + "x" * 200 + " y")
    assert model.exchanges[-1].new_input == ["[masked slow][masked: the rest could not be checked]"]

    for pattern, cause in {"(": "no regular expression", r"\d*": "empty text", "(a{999}){999}": "multiply"}.items():
        draft = {"profile": "main", "persona": "", "masking": {"exempt": {"mine": pattern}}}
        answer = await site.admin.put("/api/agents/shop/draft", json=draft)
        assert answer.is_client_error
        assert "masking.exempt.mine" in answer.text
        assert cause in answer.text


async def test_a_version_from_before_the_guards_runs_without_them(site, model):
    agent = await site.agent()

    def publish_as_before(conn):
        row = conn.execute(select(snapshots)).mappings().one()
        body = json.loads(row["body"])
        for name in ("masking", "persona_guard", "link_guard"):
            del body["draft"][name]
        old = {**row, "id": f"{row['id']}_old", "version": 2, "body": json.dumps(body)}
        conn.execute(insert(snapshots).values(old))
        conn.execute(update(agents).values(live_snapshot_id=old["id"], draft=body["draft"]))

    await site.app.engine.store.configure(publish_as_before)
    assert CARD in await agent.ask(CARD, "a")
    changes = ok(await site.admin.get("/api/agents/shop"))["changes"]
    assert [(each["label"], each["before"], each["after"]) for each in changes] == [
        ("Masking › Cards", "off", "on"),
        ("Persona guard", "off", "on"),
    ]
    ok(await site.admin.post("/api/agents/shop/publish", json={}))
    assert MASK in await agent.ask(CARD, "b")
    ok(await site.admin.post("/api/agents/shop/rollback", json={"version": 2}))
    assert CARD in await agent.ask(CARD, "c")
