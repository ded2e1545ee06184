"""A model that streams 100 chunks, 10 ms apart. Its reply counts the user messages that it was sent."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import uvloop
from aiohttp import web

from tests.bench.programs import running
from tests.programs import free_port

CHUNKS = 100
SECONDS_APART = 0.01
OPENING = "Question"
"""How each reply begins."""

_REST = [" text"] * (CHUNKS - 2) + [" over."]


def reply_to(questions):
    """The whole reply to a history with so many user messages."""
    return f"{OPENING} {questions}:" + "".join(_REST)


@asynccontextmanager
async def paced_model():
    """Runs it in a process of its own. What it gives has a `base_url`."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    async with running([sys.executable, "-m", __name__, port], url):
        yield SimpleNamespace(base_url=f"{url}/v1")


def _event(**fields):
    chunk = {"id": "chatcmpl-paced", "object": "chat.completion.chunk", "created": 1, "model": "paced", **fields}
    return f"data: {json.dumps(chunk)}\n\n".encode()


def _delta(finish_reason=None, **delta):
    return _event(choices=[{"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}])


_USAGE = {"prompt_tokens": 100, "completion_tokens": CHUNKS, "total_tokens": 100 + CHUNKS}
_LATER = [_delta(content=piece) for piece in _REST]
_LATER[-1] += _delta("stop") + _event(choices=[], usage=_USAGE) + b"data: [DONE]\n\n"


async def _complete(request):
    questions = [message["role"] for message in (await request.json())["messages"]].count("user")
    stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await stream.prepare(request)
    await stream.write(_delta(role="assistant", content=f"{OPENING} {questions}:"))
    for chunk in _LATER[:-1]:
        await asyncio.sleep(SECONDS_APART)
        await stream.write(chunk)
    await asyncio.sleep(SECONDS_APART)
    await stream.write_eof(_LATER[-1])
    return stream


async def _health(request):
    return web.Response()


if __name__ == "__main__":
    app = web.Application(client_max_size=64 << 20)
    app.router.add_post("/v1/chat/completions", _complete)
    app.router.add_get("/healthz", _health)
    options = {"backlog": 4096, "access_log": None, "print": None, "loop": uvloop.new_event_loop()}
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), **options)
