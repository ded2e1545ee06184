"""Small files with very many pixels, in the formats that need the most memory."""

from PIL import Image

from tests.bench.paced_model import USUAL
from tests.images import saved
from tests.site import ok


async def load(site):
    await site.profile(inputs=["image"], context_window=128_000)
    agent = await site.agent()
    agent.http.timeout = 300
    bombs = [
        saved(Image.new("1", (30_000, 30_000))),
        saved(Image.new("LA", (12_000, 12_000))),
        saved(Image.new("P", (12_000, 12_000)), "GIF"),
        *(saved(Image.new("L", (side, side)), "JPEG", progressive=True) for side in (7000, 8000, 8500, 9000, 12_000)),
    ]
    files = [{"id": ok(await agent.http.post("/v1/files", content=bomb))["id"]} for bomb in bombs]
    assert (await agent.ask(USUAL.question(1), attachments=files)).startswith(USUAL.reply(1))
