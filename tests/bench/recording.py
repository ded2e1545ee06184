"""Recorded support conversations, and a model and a REST API that answer as was recorded.

The file is gzipped JSON: `{policy, tools, conversations}`. A conversation is a list of `{user, steps}`, and a step is
`{text, call, result}`, where `call` is null or `{name, arguments}`.
"""

import asyncio
import gzip
import json
import re
from collections import defaultdict, deque
from itertools import count
from os.path import commonprefix

from aiohttp import web

from tests.standins.base import StandIn
from tests.standins.model import text_of

CACHED = 0.1
"""What a provider charges for a part of a request that it has seen, of the full price."""
SECONDS_APART = 0.01


def read(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def http_tool(name, description, parameters):
    arguments = {
        field: {
            "place": "field",
            "required": field in parameters.get("required", ()),
            "description": schema.get("description", ""),
            "accepts": {key: value for key, value in schema.items() if key != "description"},
        }
        for field, schema in parameters["properties"].items()
    }
    return {"description": description, "method": "POST", "path": f"/tools/{name}", "arguments": arguments}


def as_cached(tools, messages):
    """A request as one text, in the order in which a provider's cache reads it."""
    parts = [json.dumps(tools, ensure_ascii=False)]
    for message in messages:
        calls = (call["function"] for call in message.get("tool_calls") or ())
        parts += [f"<{message['role']}>", text_of(message), *(call["name"] + call["arguments"] for call in calls)]
    return "".join(parts)


def bill(requests):
    """For `(conversation, text)` pairs. The cache has the very first request, and each conversation's latest."""
    total, latest = 0, {}
    for conversation, text in requests:
        known = (latest.get(None, ""), latest.get(conversation, ""))
        seen = max(len(commonprefix([text, other])) for other in known)  # noqa: RUF071
        total += len(text) - seen * (1 - CACHED)
        latest.setdefault(None, text)
        latest[conversation] = text
    return total


def leanest_requests(recording):
    """Only the policy, the tools and the history, which is only ever added to."""
    tools = [{"type": "function", "function": tool} for tool in recording["tools"]]
    for number, turns in enumerate(recording["conversations"]):
        messages = [{"role": "system", "content": recording["policy"]}]
        for turn in turns:
            messages.append({"role": "user", "content": turn["user"]})
            for step in turn["steps"]:
                yield number, as_cached(tools, messages)
                calls = [{"function": step["call"]}] if step["call"] else []
                messages.append({"role": "assistant", "content": step["text"], "tool_calls": calls})
                messages += [{"role": "tool", "content": step["result"]} for _ in calls]


class Playback(StandIn):
    """A request that lacks a message or a result, and a call that was not recorded, end the benchmark."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/v1/chat/completions", self._step)
        self.app.router.add_post("/tools/{name}", self._result)
        self.requests = []
        self.calls = []
        self._steps = {}
        self._told = defaultdict(list)
        self._results = defaultdict(deque)
        self._numbers = count()

    def expect(self, conversation, turn):
        """Gives the text to send. The first one names its conversation."""
        is_first = conversation not in self._steps
        self._steps[conversation] = deque(turn["steps"])
        self._told[conversation].append(_dense(turn["user"]))
        return f"{turn['user']} (case {conversation})" if is_first else turn["user"]

    @property
    def is_played_out(self):
        return not any([*self._steps.values(), *self._results.values()])

    async def _result(self, request):
        arguments = json.loads(await request.text() or "{}")
        self.calls.append(key := call_key(request.match_info["name"], arguments))
        if not (waiting := self._results[key]):
            self.violations.append(f"{request.path} was called with {arguments}")
            raise web.HTTPBadRequest
        return web.Response(text=waiting.popleft())

    def _probed(self, text):
        """Now and then a server measures whether long prompts are cut. That is billed too."""
        self.requests.append(("probe", text))
        choice = {"index": 0, "delta": {"content": "ready"}, "finish_reason": "stop"}
        usage = {"prompt_tokens": len(text.split()), "completion_tokens": 1}
        return web.Response(body=_chunk(choices=[choice], usage=usage), content_type="text/event-stream")

    async def _step(self, request):
        body = await request.json()
        text = as_cached(body.get("tools", []), body["messages"])
        if "tools" not in body:
            return self._probed(text)
        conversation, dense = re.search(r"\(case (\w+)\)", text)[1], _dense(text)
        self.requests.append((conversation, text))
        self.violations += [f"The model lacks {told!r}" for told in self._told[conversation] if told not in dense]
        step = self._steps[conversation].popleft()
        deltas = [{"content": word} for word in re.findall(r"\s*\S+", step["text"])]
        if call := step["call"]:
            self._results[call_key(call["name"], json.loads(call["arguments"]))].append(step["result"])
            self._told[conversation].append(_dense(step["result"][:40]))
            start = {"id": f"call_{next(self._numbers)}", "type": "function", "function": call | {"arguments": ""}}
            pieces = ({"function": {"arguments": piece}} for piece in re.findall(".{1,6}", call["arguments"], re.S))
            deltas += [{"tool_calls": [{"index": 0, **each}]} for each in (start, *pieces)]
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for delta in deltas:
            await response.write(_chunk(choices=[{"index": 0, "delta": {"role": "assistant", **delta}}]))
            await asyncio.sleep(SECONDS_APART)
        end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
        usage = {"prompt_tokens": len(text) // 4, "completion_tokens": len(deltas)}
        usage["total_tokens"] = sum(usage.values())
        await response.write(_chunk(choices=[end]) + _chunk(choices=[], usage=usage) + b"data: [DONE]\n\n")
        return response


def _chunk(**fields):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0, "model": "recorded"}
    return b"data: %b\n\n" % json.dumps(head | fields).encode()


def call_key(name, arguments):
    return name, json.dumps(arguments, sort_keys=True)


def _dense(text):
    """Without what is added where a text is laid out anew, or quoted as JSON."""
    return "".join(text.replace("\\n", "").replace("\\", "").split())
