"""What the model gets of images as people really have them."""

import base64

import pytest
from PIL import Image, ImageCms, ImageDraw
from sqlalchemy import delete, select

from engine.documents import jobs
from engine.documents.workers import Workers
from engine.store.tables.files import file_pieces
from tests.images import GPS, ORIENTATION, dot, opened, photo, saved, seen
from tests.site import ok

pytestmark = pytest.mark.filterwarnings("ignore:Sending a large body directly")  # The tests' own client does.


@pytest.fixture
async def show(site, model):
    """Sends files in one message, and gives the reply."""
    await site.profile(inputs=["image"], context_window=128_000)
    agent = await site.agent()

    async def show(*contents, session="s"):
        attachments = [{"name": f"{n}.img", "data": base64.b64encode(each).decode()} for n, each in enumerate(contents)]
        return await agent.ask("Look", session, attachments=attachments)

    show.agent = agent
    return show


@pytest.fixture
def scalings(monkeypatch):
    found, ask = [], Workers.ask

    def counted(self, job, *rest):
        found.extend([job] if isinstance(job, jobs.Scale) else [])
        return ask(self, job, *rest)

    monkeypatch.setattr(Workers, "ask", counted)
    return found


@pytest.mark.both_stores
async def test_a_photo_is_scaled_once_and_its_copy_goes_where_the_original_goes(site, model, show, scalings):
    def copies(conn):
        return conn.scalars(select(file_pieces.c.content).filter_by(converted=True)).all()

    original, store = photo(3200, 2400), site.app.engine.store
    assert opened(original).getexif().get_ifd(GPS) and b"Kept at home" in original
    await show(original)
    [first] = seen(model.exchanges[0])
    assert opened(first).size == (1259, 1678) and len(first) < len(original) / 3
    assert not opened(first).getexif() and b"Kept at home" not in first
    [attachment] = (await show.agent.history())[0]["attachments"]
    assert (await show.agent.http.get(f"/v1/sessions/s/files/{attachment['id']}")).content == original

    [session] = await site.sessions()
    ok(await site.admin.post(f"/api/sessions/{session['id']}/archive"))
    assert await store.read(copies) == []
    ok(await site.admin.post(f"/api/sessions/{session['id']}/restore"))
    await show.agent.ask("Thanks")
    assert (seen(model.exchanges[1]), len(scalings)) == ([first], 1)

    await store.write(lambda conn: conn.execute(delete(file_pieces).filter_by(converted=True)))  # As 0.1.0 left it.
    await show.agent.ask("Thanks again")
    assert (seen(model.exchanges[2]), len(scalings)) == ([first], 2)
    assert (await site.admin.delete(f"/api/sessions/{session['id']}")).is_success
    assert await store.read(copies) == []


async def test_each_kind_of_image_looks_as_it_does_on_its_senders_screen(model, show):
    def logo(colour):
        image = Image.new("RGBA", (40, 40), (*colour, 0))
        ImageDraw.Draw(image).rectangle((20, 20, 39, 39), (*colour, 255))
        return image

    sideways, exif = Image.new("RGB", (40, 40), "white"), Image.Exif()
    ImageDraw.Draw(sideways).rectangle((0, 20, 19, 39), "blue")
    exif[ORIENTATION], exif.get_ifd(GPS)[27] = 6, "Kept at home"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    frames = [Image.new("RGB", (40, 40), colour) for colour in ("blue", "red")]
    white, blue, grey = (255, 255, 255), (0, 0, 255), (128, 128, 128)
    corners = {
        saved(sideways, "JPEG", exif=exif, icc_profile=profile): (blue, white),
        saved(sideways, "WEBP", exif=exif, lossless=True): (blue, white),
        saved(sideways, "PNG", exif=exif): (blue, white),
        saved(logo((0, 0, 0))): (white, (0, 0, 0)),
        saved(logo(white)): ((64, 64, 64), white),
        saved(Image.new("CMYK", (40, 40), (0, 255, 255, 0)), "JPEG"): ((235, 30, 40),) * 2,
        saved(Image.new("I;16", (40, 40), 2**15)): (grey, grey),
        saved(Image.new("L", (40, 40), 128), "JPEG", progressive=True): (grey, grey),
        saved(frames[0], "GIF", save_all=True, append_images=frames[1:]): (blue, blue),
    }
    assert "could" not in (await show(*corners)).partition("\n\n")[2]
    for content, (first, last) in zip(seen(model.exchanges[0]), corners.values(), strict=True):
        image = opened(content)
        assert (image.mode, image.size) == ("RGB", (40, 40)) and b"Kept at home" not in content
        assert image.getpixel((5, 5)) + image.getpixel((35, 35)) == pytest.approx(first + last, abs=12)
    assert model.exchanges[0].texts()[0].count("is an animation") == 1


async def test_a_long_screenshot_comes_in_pieces_at_its_own_size(model, show):
    page = Image.new("RGB", (1080, 6000), "white")
    for top in range(0, 6000, 20):
        ImageDraw.Draw(page).text((10, top), f"Line {top}: the order was shipped", "black")
    await show(saved(page))
    pieces = [opened(content) for content in seen(model.exchanges[0])]
    assert "'0.img' is long, and is shown in 4 overlapping pieces" in model.exchanges[0].texts()[0]
    top = 0
    for piece in pieces:
        assert piece.height <= 1568 and piece.tobytes() == page.crop((0, top, 1080, top + piece.height)).tobytes()
        top += piece.height - 68
    assert top + 68 == 6000


async def test_what_is_left_of_a_truncated_photo_is_shown_and_both_sides_are_told(model, show):
    whole = photo(640, 480)
    assert (await show(whole[: len(whole) // 2])).endswith("I could read only a part of this: `0.img`")
    assert len(seen(model.exchanges[0])) == 1 and "is damaged" in model.exchanges[0].texts()[0]


async def test_an_image_that_cannot_be_opened_costs_only_itself_and_is_not_tried_again(model, show, scalings):
    too_many_pixels = saved(Image.new("1", (17_000, 17_000)))
    too_much_memory = saved(Image.new("1", (11_000, 11_000)), "GIF")
    reply = await show(too_many_pixels, too_much_memory, dot()[:20], dot())
    assert reply.endswith("I could not read this: `0.img`, `1.img`, `2.img`")
    tried = len(scalings)
    await show.agent.ask("Well?")
    assert len(scalings) == tried
    for exchange in model.exchanges:
        assert len(seen(exchange)) == 1 and exchange.texts()[0].count("was not read: it is damaged or too large") == 3


async def test_a_worker_that_is_ended_from_outside_costs_no_image(model, show, monkeypatch):
    async def killed_once(self):
        monkeypatch.undo()
        (process := await self._take()).kill()
        return process

    monkeypatch.setattr(Workers, "_take", killed_once)
    await show(dot())
    assert len(seen(model.exchanges[0])) == 1
