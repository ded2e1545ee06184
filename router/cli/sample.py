"""`stellwerk serve --sample`: a published agent to talk to, before there is a model key."""

import asyncio
import os
import shlex
import shutil
import sys
from pathlib import Path

from router.application import Application
from router.cli.admin import Admin
from router.cli.plan import Plan
from router.http.urls import local_url
from router.settings import load_settings

AGENT = "sample"
PAGE = "sample-page"
_ROUTER = Path(__file__).parent.parent
CONFIG = _ROUTER / "config" if (_ROUTER / "config").is_dir() else _ROUTER.parent / "config"
"""The folder of the samples: in the wheel, or else in the checkout."""


async def set_up(app: Application, url: str) -> None:
    print(await asyncio.to_thread(_set_up, app, url), flush=True)


def _set_up(app: Application, url: str) -> str:
    """What the user has changed since an earlier run stays as it is, on the server and in their copy of the file."""
    original, copy = CONFIG / "sample.yaml", app.settings.data_dir / "sample.yaml"
    copy.parent.mkdir(parents=True, exist_ok=True)
    for name in (original.name, "sample-faq.csv"):
        if not copy.with_name(name).exists():
            shutil.copyfile(CONFIG / name, copy.with_name(name))
    with Admin(url, app.owner_token) as admin:
        if admin.find(f"/api/agents/{AGENT}") is None:
            list(Plan(admin, original).carry_out())
            admin.post(f"/api/agents/{AGENT}/publish", {"note": "The sample"})
        page = admin.find(f"/api/channels/{PAGE}") or {}
    return _instructions(url, page.get("url"), shlex.quote(str(copy)))


def _instructions(url: str, page: str | None, file: str) -> str:
    command, usual = _command(), load_settings()
    export = "" if url == local_url(usual.host, usual.port) else f"\n    export STELLWERK_URL={url}"
    browser = f"\nTalk to it in the browser:\n    {page}\n" if page else ""
    return f"""
The agent "{AGENT}" is published. Until you connect a model, it only repeats what it is given,
and quotes its knowledge base: ask it what shipping costs.
{browser}
Talk to it from a second terminal, in this folder:{export}
    {command} chat {AGENT} --live
    curl {url}/v1/sessions/first/messages -d '{{"text": "Hello"}}' \\
        -H "Content-Type: application/json" -H "Authorization: Bearer $({command} key {AGENT})"

Connect a real model: follow the comment in {file}, then
    OPENAI_API_KEY=... {command} apply {file}
    {command} chat {AGENT}       # tries the draft
    {command} publish {AGENT}    # gives it to customers
"""


def _command() -> str:
    """How this program is called from the current folder."""
    program = Path(sys.executable).with_name("stellwerk")
    if shutil.which("stellwerk") or not program.exists():
        return "stellwerk"
    return shlex.quote(min(str(program), f"./{os.path.relpath(program)}", key=len))
