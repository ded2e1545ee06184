"""The example in the docs works as it is printed."""

import re
import sys

import pytest
from aiohttp import web

import channels
from channels.config import kinds
from tests.site import ROOT, ok
from tests.standins.base import StandIn


@pytest.fixture
def pigeon_folder(tmp_path, monkeypatch):
    page = (ROOT / "docs/adding-an-adapter.md").read_text()
    (tmp_path / "pigeon").mkdir()
    for path, code in re.findall(r"```python\n# channels/(\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / path).write_text(code)
    monkeypatch.setattr(channels, "__path__", [*channels.__path__, str(tmp_path)])
    kinds.cache_clear()
    yield
    kinds.cache_clear()
    for name in ("channels.pigeon", "channels.pigeon.adapter"):
        sys.modules.pop(name, None)


async def test_a_new_folder_is_a_new_platform(site, pigeon_folder):
    server, replies = StandIn(), []

    async def send(request):
        replies.append(await request.json())
        server.changed()
        return web.Response()

    server.app.router.add_post("/send", send)
    async with server:
        await site.publish(greeting=False)
        channel = {"kind": "pigeon", "agent": "shop", "api_url": server.url, "secret": "between-us"}
        ok(await site.admin.put("/api/channels/loft", json=channel))
        letter = {"id": 1, "chat": 7, "text": "hello"}
        ok(await site.client().post("/hooks/loft", json=letter), 401)
        ok(await site.client().post("/hooks/loft", json=letter, headers={"X-Secret": "between-us"}))
        assert await server.until(lambda: replies) == [{"chat": "7", "text": "You said: hello"}]
