"""A model behind Anthropic's Messages API. Requests and events are held against the types of Anthropic's own SDK.

As the provider does, it binds each thinking block to all that came before it, and caches only up to a mark.
"""

import hashlib
import json
import re
from functools import cache
from itertools import count

from aiohttp import web
from pydantic import TypeAdapter

from tests.standins.model import Exchange, Model, history_fault

_numbers = count(1)


@cache
def _sdk():
    from anthropic import types
    from anthropic.types import message_create_params

    shapes = {
        "text": types.TextBlockParam,
        "image": types.ImageBlockParam,
        "document": types.DocumentBlockParam,
        "thinking": types.ThinkingBlockParam,
        "redacted_thinking": types.RedactedThinkingBlockParam,
        "tool_use": types.ToolUseBlockParam,
        "tool_result": types.ToolResultBlockParam,
    }
    fields = message_create_params.MessageCreateParamsStreaming.__annotations__.keys()
    return (
        {kind: TypeAdapter(shape) for kind, shape in shapes.items()},
        TypeAdapter(types.RawMessageStreamEvent),
        fields,
    )


def blocks_of(body):
    """The tools, the system text and the messages, in the order in which the provider reads them."""
    return [*body.get("tools", ()), *body.get("system", ()), *(b for m in body["messages"] for b in m["content"])]


def _hash(blocks):
    unmarked = [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]
    return hashlib.sha256(json.dumps(unmarked, sort_keys=True).encode()).hexdigest()


def request_fault(body, headers):
    shapes, _, fields = _sdk()
    if "anthropic-version" not in headers or "max_tokens" not in body or body.keys() - fields:
        return "anthropic-version and max_tokens are required, and no other fields are taken"
    for tool in body.get("tools", ()):
        if tool["input_schema"].get("type") != "object" or tool["input_schema"].keys() & {"oneOf", "anyOf", "allOf"}:
            return "input_schema does not support oneOf, allOf, or anyOf at the top level"
    for block in blocks_of(body)[len(body.get("tools", ())) :]:
        try:
            shapes[block["type"]].validate_python(block, extra="forbid")
        except (KeyError, ValueError) as error:
            return f"bad block {block}: {error}"
        if block["type"] == "text" and not block["text"].strip():
            return "text content blocks must contain non-whitespace text"
        if block["type"] == "tool_use" and not re.fullmatch("[a-zA-Z0-9_-]+", block["id"]):
            return "tool_use.id: String should match pattern"
    if sum("cache_control" in block for block in blocks_of(body)) > 4:
        return "A maximum of 4 blocks with cache_control may be provided."
    return history_fault(_as_chat(body))


def _as_chat(body):
    """The same request in the form that `Exchange` and its scripts read."""
    messages = [{"role": "system", "content": block["text"]} for block in body.get("system", ())]
    for message in body["messages"]:
        if message["role"] == "assistant":
            blocks = message["content"]
            step = {"role": "assistant", "content": "".join(block.get("text", "") for block in blocks)}
            calls = [{"id": b["id"], "function": {"arguments": json.dumps(b["input"])}} for b in blocks if "input" in b]
            messages.append(step | {"tool_calls": calls} if calls else step)
            continue
        for block in message["content"]:
            if block["type"] == "tool_result":
                messages.append({"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]})
            elif block["type"] == "text":
                messages.append({"role": "user", "content": block["text"]})
    tools = {"tools": [{"function": tool} for tool in body["tools"]]} if "tools" in body else {}
    return {"messages": messages, **tools}


class MessagesExchange(Exchange):
    def __init__(self, request, body, usage):
        super().__init__(request, _as_chat(body))
        self.sent = body
        self._usage = usage
        self._written = []

    async def emit(self, kind, **fields):
        if not self.response and kind != "message_start":
            message = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.sent["model"]}
            await self.emit("message_start", message={**message, "content": [], "usage": self._usage})
        event = {"type": kind, **fields}
        if kind not in ("ping", "error"):
            _sdk()[1].validate_python(event)
        await self.raw(b"event: %b\ndata: %b\n\n" % (kind.encode(), json.dumps(event).encode()))

    async def say(self, text):
        await self._block({"type": "text", "text": ""}, {"text": text}, {"type": "text_delta", "text": text})

    async def think(self, thought):
        signature = _hash(blocks_of(self.sent) + self._written)
        deltas = {"type": "thinking_delta", "thinking": thought}, {"type": "signature_delta", "signature": signature}
        start = {"type": "thinking", "thinking": "", "signature": ""}
        await self._block(start, {"thinking": thought, "signature": signature}, *deltas)

    async def think_in_secret(self, data):
        await self._block({"type": "redacted_thinking", "data": data}, {})

    async def call(self, name, arguments=None):
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        text = json.dumps(arguments) if arguments else ""
        deltas = ({"type": "input_json_delta", "partial_json": piece} for piece in (text[:3], text[3:]))
        start = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": name, "input": {}}
        await self._block(start, {"input": arguments or {}}, *deltas)

    async def end(self, reason=None):
        calls = any(block["type"] == "tool_use" for block in self._written)
        delta = {"stop_reason": reason or ("tool_use" if calls else "end_turn")}
        await self.emit("message_delta", delta=delta, usage={"output_tokens": 7})
        await self.emit("message_stop")
        self.over.set()

    async def _block(self, start, whole, *deltas):
        index = len(self._written)
        await self.emit("content_block_start", index=index, content_block=start)
        await self.emit("ping")
        for delta in deltas:
            await self.emit("content_block_delta", index=index, delta=delta)
        await self.emit("content_block_stop", index=index)
        self._written.append(start | whole)


class MessagesModel(Model):
    """Speaks chat completions too. Each block counts as 100 tokens."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/v1/messages", self._answer)
        self.unbound = 0
        """The requests that were refused for thinking whose beginning had changed."""
        self._cached = set()

    async def _answer(self, request):
        body = await request.json()
        blocks = blocks_of(body)
        if fault := request_fault(body, request.headers):
            self.violations.append(fault)
        elif any(b.get("type") == "thinking" and b["signature"] != _hash(blocks[:n]) for n, b in enumerate(blocks)):
            fault = "The thinking block is bound to a different conversation."
            self.unbound += 1
        if fault:
            error = {"type": "invalid_request_error", "message": fault}
            return web.json_response({"type": "error", "error": error}, status=400)
        return await self.play(MessagesExchange(request, body, self._usage(blocks)))

    def _usage(self, blocks):
        marks = [end for end, block in enumerate(blocks, 1) if "cache_control" in block]
        in_reach = (end for mark in marks for end in range(max(mark - 19, 1), mark + 1))
        read = max((end for end in in_reach if _hash(blocks[:end]) in self._cached), default=0)
        self._cached |= {_hash(blocks[:mark]) for mark in marks}
        marked = max(marks, default=0)
        return {
            "input_tokens": (len(blocks) - marked) * 100,
            "cache_read_input_tokens": read * 100,
            "cache_creation_input_tokens": (marked - read) * 100,
            "output_tokens": 1,
        }
