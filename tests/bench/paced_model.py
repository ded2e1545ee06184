"""A model that streams at a steady pace. Its reply counts the questions that it was sent."""

import asyncio
import json
import re
import sys
import uuid
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import NamedTuple

import uvloop
from aiohttp import web

from tests.bench.programs import running
from tests.programs import free_port

OPENING = "Question"
"""How each reply begins."""

_QUESTION = re.compile(r"Has parcel \d+ been sent\? \[(\d+), (\d+), (\d+)\]")


class Script(NamedTuple):
    """What the model does. It reads that from the last question, so one model serves all loads."""

    chunks: int = 100
    ms_apart: int = 10
    tool_calls: int = 0
    """Of the tool `export`, one in each step, before the text."""

    def question(self, number):
        return f"Has parcel {number} been sent? {list(self)}"

    def reply(self, questions):
        """The whole reply to a history with so many questions."""
        return f"{OPENING} {questions}:" + " text" * (self.chunks - 2) + " over."


USUAL = Script()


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


def _end(reason, tokens):
    usage = {"prompt_tokens": 100, "completion_tokens": tokens, "total_tokens": 100 + tokens}
    return _delta(reason) + _event(choices=[], usage=usage) + b"data: [DONE]\n\n"


_TEXT = _delta(content=" text")


async def _complete(request):
    body = await request.json()
    questions, results = [], []
    for message in body["messages"]:
        if message["role"] == "user":
            questions, results = questions + _QUESTION.findall(str(message["content"])), []
        elif message["role"] == "tool":
            results.append(str(message["content"]))
    assert all("line 9" in result for result in results), results
    script = Script(*map(int, questions[-1])) if questions else USUAL
    stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await stream.prepare(request)
    if len(results) < script.tool_calls:
        await stream.write_eof(_tool_call(body["tools"]) + _end("tool_calls", 10))
        return stream
    await stream.write(_delta(role="assistant", content=f"{OPENING} {len(questions)}:"))
    for _ in range(script.chunks - 2):
        await asyncio.sleep(script.ms_apart / 1000)
        await stream.write(_TEXT)
    await asyncio.sleep(script.ms_apart / 1000)
    await stream.write_eof(_delta(content=" over.") + _end("stop", script.chunks))
    return stream


def _tool_call(tools):
    (name,) = (name for tool in tools if (name := tool["function"]["name"]).endswith("export"))
    function = {"name": name, "arguments": '{"lines": 10}'}
    call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
    return _delta(role="assistant", tool_calls=[call])


async def _health(request):
    return web.Response()


if __name__ == "__main__":
    app = web.Application(client_max_size=64 << 20)
    app.router.add_post("/v1/chat/completions", _complete)
    app.router.add_get("/healthz", _health)
    options = {
        "backlog": 4096,
        "access_log": None,
        "handler_cancellation": True,
        "print": None,
        "loop": uvloop.new_event_loop(),
    }
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), **options)
