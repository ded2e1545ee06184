import base64

import pytest
import pyvips

from engine.documents.formats.pdf import MOST_SCANS
from tests.knowledge import documents, passages, pdf, texts, upload
from tests.site import ok, refused
from tests.standins.model import USAGE

TABLE = "| Service | Hull |\n| --- | --- |\n| Battery check | 35 |"


@pytest.fixture
async def seeing(site):
    await site.profile("eyes", model="seer", inputs=["image"], input_price=2, output_price=2)
    ok(await site.admin.put("/api/knowledge/help", json={"vision_profile": "eyes"}))


def reading(pages):
    """A page's answer is a text, or a function that takes the exchange."""

    async def script(exchange):
        answer = pages[int(exchange.body["messages"][-1]["content"][0]["text"].removeprefix("Page "))]
        await (answer(exchange) if callable(answer) else exchange.reply(answer))

    return script


async def break_off(exchange):
    await exchange.say("The fee is 1")
    await exchange.end("length")


@pytest.mark.both_stores
async def test_scanned_pages_are_read_by_the_vision_model_named_in_the_note_and_paid_for_once(site, model, seeing):
    model.script = reading({2: f"```markdown\n{TABLE}\n```", 3: "No text.", 4: break_off})
    content = pdf("Typed", None, None, None)
    document = ok(await upload(site, "a.pdf", content))
    assert await passages(site, "a.pdf") == [("Page 1", "Typed"), ("Page 2", TABLE)]
    assert await texts(site, "battery") == [TABLE]
    assert document["note"] == (
        "These pages are scans, which seer read. Check their numbers: 2. "
        "These pages are scans or pictures, and were left out because the vision model did not read them to the end: 4."
        " Pictures and charts were not read, on these pages: 3."
    )
    address = model.exchanges[0].body["messages"][-1]["content"][1]["image_url"]["url"]
    picture = pyvips.Image.new_from_buffer(base64.b64decode(address.removeprefix("data:image/jpeg;base64,")), "")
    assert (picture(10, 10), picture(10, picture.height - 10)) == ([255] * 3, [128] * 3) and picture.height > 1700

    assert ok(await upload(site, "a.pdf", content)) == document
    ok(await upload(site, "b.pdf", pdf("Only typed")))
    assert len(model.exchanges) == 3
    base, tokens = ok(await site.admin.get("/api/knowledge/help")), 3 * USAGE["total_tokens"]
    assert base["spent"] == [
        {"base": "help", "work": "scans", "tokens": tokens, "cost": pytest.approx(tokens * 2 / 1e6)}
    ]

    await site.profile("eyes", model="better", inputs=["image"])
    assert "better" in ok(await upload(site, "a.pdf", content))["note"]


async def test_a_scan_that_cannot_be_read_is_refused_with_the_cause_and_the_earlier_version_stays(site, model, seeing):
    async def cause(content, status=422):
        return ok(await upload(site, "a.pdf", content), status)["error"]["message"]

    ok(await upload(site, "a.pdf", pdf("earlier")))
    assert f"over {MOST_SCANS} scanned" in await cause(pdf(*[None] * (MOST_SCANS + 1)), 413)
    assert not model.exchanges
    model.script = reading({1: "NO TEXT", 2: lambda exchange: exchange.fail(401, "The key is wrong.")})
    assert "found no text" in await cause(pdf(None))
    message = await cause(pdf(None, None))
    assert "page 2" in message and "The key is wrong." in message
    await site.profile("eyes")
    assert "takes images" in await cause(pdf(None))
    assert "image" in refused(
        await site.admin.put("/api/knowledge/new", json={"vision_profile": "eyes"}), 422, "invalid_request"
    )
    assert (await documents(site), await texts(site, "earlier")) == (["a.pdf"], ["earlier"])
