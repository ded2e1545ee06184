"""An OpenAI-compatible model that refuses what OpenAI refuses, and says what the test tells it to."""

import asyncio
import json
import re
from contextlib import suppress
from itertools import count, takewhile

from aiohttp import web

from tests.standins.base import StandIn

USAGE = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}

_call_numbers = count(1)


def history_fault(body):
    """Why a provider would answer this request with 400, or None."""
    if body.get("tools") == [] or len(body.get("tools", ())) > 128:
        return "tools must have 1 to 128 items"
    names = [tool["function"]["name"] for tool in body.get("tools", ())]
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names):
        return f"bad tool names: {names}"
    pending = []
    for place, message in enumerate(body["messages"]):
        role = message["role"]
        if role == "system" and place:
            return "a system message must come first"
        if role == "tool":
            if message["tool_call_id"] not in pending:
                return "a tool message must answer a call of the step before it"
            pending.remove(message["tool_call_id"])
        elif pending:
            return "tool_calls must be followed by tool messages responding to each 'tool_call_id'"
        if not (message.get("content") or message.get("tool_calls")) or message.get("tool_calls") == []:
            return f"message {place} is empty"
        for call in message.get("tool_calls", ()):
            if not isinstance(json.loads(call["function"]["arguments"]), dict) or len(call["id"]) > 40:
                return f"bad call: {call}"
            pending.append(call["id"])
    if pending or body["messages"][-1]["role"] not in ("user", "tool"):
        return "the last message must be from the user or a tool, with no call left open"
    return None


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


_BRIEFING = re.compile(r"\A<briefing>\n(.*?)\n</briefing>\n", re.DOTALL)
_ON_BRIEFINGS = re.compile(r"(\n\n)?A message or a tool's result may come with a <briefing>.*")


def _as_said(message):
    """A message without what the server adds to it."""
    pattern = {"user": _BRIEFING, "system": _ON_BRIEFINGS}.get(message["role"])
    if not pattern or isinstance(content := message["content"], str):
        return message | {"content": pattern.sub("", content, 1)} if pattern else message
    parts = (part | {"text": pattern.sub("", part["text"], 1)} if "text" in part else part for part in content)
    return message | {"content": [part for part in parts if part.get("text") != ""]}


class Exchange:
    """One request, and the response as the test writes it. `messages` lacks the briefings, which `body` has."""

    def __init__(self, request, body):
        self.request = request
        self.headers = request.headers
        self.body = body
        self.messages = [_as_said(message) for message in body["messages"]]
        self.response = None
        self.over = asyncio.Event()
        """Set when the response has ended, or the client has gone."""
        self._calls = 0

    @property
    def system(self):
        return "".join(text_of(message) for message in self.messages if message["role"] == "system")

    @property
    def briefings(self):
        """Each user message's briefing, or "" for one that has none."""
        found = (_BRIEFING.match(text_of(message)) for message in self.body["messages"] if message["role"] == "user")
        return [match[1] if match else "" for match in found]

    @property
    def told(self):
        """The system text and the briefings."""
        return "\n".join([self.system, *self.briefings])

    @property
    def tools(self):
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools", ())}

    def texts(self, role="user"):
        return [text_of(message) for message in self.messages if message["role"] == role]

    @property
    def new_input(self):
        """The user messages at the end of the request."""
        last = takewhile(lambda message: message["role"] == "user", reversed(self.messages))
        return [text_of(message) for message in last][::-1]

    @property
    def is_summary(self):
        return self.system.startswith("You summarise")

    async def raw(self, data):
        with suppress(ConnectionError):
            if not self.response:
                self.response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
                await self.response.prepare(self.request)
            await self.response.write(data)

    async def event(self, **chunk):
        await self.raw(b"data: %b\n\n" % json.dumps({"object": "chat.completion.chunk", **chunk}).encode())

    async def delta(self, finish_reason=None, **delta):
        await self.event(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    async def say(self, text):
        await self.delta(content=text)

    async def call(self, name, arguments=None):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
        start = {"id": f"call_{next(_call_numbers)}", "type": "function", "function": {"name": name, "arguments": ""}}
        for piece in (start, {"function": {"arguments": text[:3]}}, {"function": {"arguments": text[3:]}}):
            await self.delta(tool_calls=[{"index": self._calls, **piece}])
        self._calls += 1

    async def end(self, finish_reason=None, usage=USAGE):
        await self.delta(finish_reason or ("tool_calls" if self._calls else "stop"))
        if usage:
            await self.event(choices=[], usage=usage)
        await self.raw(b"data: [DONE]\n\n")
        self.over.set()

    async def reply(self, text):
        await self.say(text)
        await self.end()

    async def reply_with_call(self, name, arguments=None):
        await self.call(name, arguments)
        await self.end()

    async def fail(self, status, message="It failed.", headers=None, **error):
        self.response = web.json_response({"error": {"message": message, **error}}, status=status, headers=headers)
        self.over.set()

    async def drop(self):
        if self.request.transport:
            self.request.transport.close()
        self.over.set()


async def echo(exchange):
    if exchange.new_input:
        await exchange.reply("You said: " + " | ".join(exchange.new_input))
    else:
        await exchange.reply("The tool said: " + exchange.texts("tool")[-1])


async def calling(exchange):
    """Takes a message such as `pay {"order": 1}` as a call to make, and repeats the result."""
    if not exchange.new_input:
        await exchange.reply(exchange.texts("tool")[-1])
    elif call := re.fullmatch(r"(\S+) ({.*)", exchange.new_input[-1]):
        await exchange.reply_with_call(*call.groups())
    else:
        await echo(exchange)


class Model(StandIn):
    """Answers each request with `script`. After `hold()`, the test answers them one by one through `next()`."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/v1/chat/completions", self._complete)
        self.exchanges = []
        self.script = echo
        self._taken = 0

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def hold(self):
        self.script, self._taken = None, len(self.exchanges)

    async def next(self):
        await self.until(lambda: len(self.exchanges) > self._taken)
        self._taken += 1
        return self.exchanges[self._taken - 1]

    async def _complete(self, request):
        body = await request.json()
        if fault := history_fault(body):
            self.violations.append(fault)
            return web.json_response({"error": {"message": fault}}, status=400)
        return await self.play(Exchange(request, body))

    async def play(self, exchange):
        self.exchanges.append(exchange)
        self.changed()
        try:
            if self.script:
                await self.script(exchange)
            await exchange.over.wait()
        finally:
            exchange.over.set()
        return exchange.response or web.Response()
