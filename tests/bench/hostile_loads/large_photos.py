"""One widget message with ten photos of 12 MB."""

from tests.bench.paced_model import USUAL
from tests.images import photo
from tests.site import ok
from tests.visitors import Visitor, widget


async def load(site):
    await site.profile(inputs=["image"], context_window=128_000)
    await site.publish()
    visitor, content = Visitor(site, await widget(site)), photo(6000, 4000, quality=96)
    assert 12e6 < len(content) < 14e6, len(content)
    ids = [ok(await visitor.http.post(f"/files?name={number}.jpg", content=content))["id"] for number in range(10)]
    assert (await visitor.ask(USUAL.question(1), attachments=ids))["text"] == USUAL.reply(1)
