"""A model behind OpenAI's Responses protocol. Requests and events are held against the types of OpenAI's own SDK."""

import json
from functools import cache
from itertools import count

from aiohttp import web
from pydantic import TypeAdapter

from tests.standins.model import Exchange, Model, history_fault

_numbers = count(1)


@cache
def _sdk():
    from openai.types import responses as types
    from openai.types.responses import response_create_params, response_input_item_param

    shapes = {
        "message": types.EasyInputMessageParam,
        "reasoning": types.ResponseReasoningItemParam,
        "function_call": types.ResponseFunctionToolCallParam,
        "function_call_output": response_input_item_param.FunctionCallOutput,
        "function": types.FunctionToolParam,
    }
    events = {
        "response.output_text.delta": types.ResponseTextDeltaEvent,
        "response.function_call_arguments.delta": types.ResponseFunctionCallArgumentsDeltaEvent,
        "response.output_item.added": types.ResponseOutputItemAddedEvent,
        "response.output_item.done": types.ResponseOutputItemDoneEvent,
        "response.completed": types.ResponseCompletedEvent,
        "response.incomplete": types.ResponseIncompleteEvent,
        "response.failed": types.ResponseFailedEvent,
        "error": types.ResponseErrorEvent,
    }
    fields = response_create_params.ResponseCreateParamsStreaming.__annotations__.keys()
    return {kind: TypeAdapter(shape) for kind, shape in shapes.items()}, events, fields


def request_fault(body):
    shapes, _, fields = _sdk()
    if unknown := body.keys() - fields:
        return f"unknown parameters: {unknown}"
    items = body["input"]
    for item in (*items, *body.get("tools", ())):
        try:
            shapes[item["type"]].validate_python(item, extra="forbid")
        except (KeyError, ValueError) as error:
            return f"bad item {item}: {error}"
    for item, following in zip(items, [*items[1:], {}], strict=True):
        if item["type"] == "reasoning":
            if not (body.get("store", True) or item.get("encrypted_content")):
                return f"Item with id {item['id']!r} not found. Items are not persisted when `store` is false."
            if following.get("type") not in ("reasoning", "function_call") and following.get("role") != "assistant":
                return "Item of type 'reasoning' was provided without its required following item."
    return history_fault(_as_chat(body))


def _as_chat(body):
    """The same request in the form that `Exchange` and its scripts read."""
    messages = []
    for item in body["input"]:
        if item["type"] == "message":
            messages.append({"role": item["role"], "content": item["content"]})
        elif item["type"] == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif item["type"] == "function_call":
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            messages[-1].setdefault("tool_calls", []).append({"id": item["call_id"], "function": item})
    return {"messages": messages} | (
        {"tools": [{"function": tool} for tool in body["tools"]]} if "tools" in body else {}
    )


class ResponsesExchange(Exchange):
    def __init__(self, request, body):
        super().__init__(request, _as_chat(body))
        self.sent = body
        self._output = []
        self._text = []
        self._sequence = count()

    async def emit(self, kind, **fields):
        event = {"type": kind, "sequence_number": next(self._sequence), **fields}
        _sdk()[1][kind].model_validate(event)
        await self.raw(b"event: %b\ndata: %b\n\n" % (kind.encode(), json.dumps(event).encode()))

    async def say(self, text):
        self._text.append(text)
        place = {"item_id": "msg_1", "output_index": len(self._output), "content_index": 0}
        await self.emit("response.output_text.delta", **place, delta=text, logprobs=[])

    async def end_message(self, phase=None):
        if text := "".join(self._text):
            self._text.clear()
            content = [{"type": "output_text", "text": text, "annotations": []}]
            await self._item("message", role="assistant", status="completed", content=content, phase=phase)

    async def think(self, secret):
        await self._item("reasoning", summary=[], encrypted_content=secret)

    async def call(self, name, arguments=None):
        await self.end_message("commentary")
        text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
        place = {"item_id": "fc_1", "output_index": len(self._output)}
        await self.emit("response.function_call_arguments.delta", **place, delta=text)
        await self._item("function_call", call_id=f"call_{next(_numbers)}", name=name, arguments=text)

    async def end(self, status="completed", usage=None, **fields):
        await self.end_message()
        usage = {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18, **(usage or {})}
        usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": 2}
        response = {"id": "resp_1", "object": "response", "created_at": 0, "model": self.sent["model"]}
        response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "output": self._output}
        await self.emit(f"response.{status}", response={**response, "status": status, "usage": usage, **fields})
        self.over.set()

    async def _item(self, kind, **fields):
        item, place = {"type": kind, "id": f"item_{next(_numbers)}", **fields}, len(self._output)
        await self.emit("response.output_item.added", output_index=place, item=item | {"encrypted_content": "par"})
        await self.emit("response.output_item.done", output_index=place, item=item)
        self._output.append(item)


class ResponsesModel(Model):
    """Speaks both protocols."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/v1/responses", self._respond)

    async def _respond(self, request):
        body = await request.json()
        if fault := request_fault(body):
            self.violations.append(fault)
            return web.json_response({"error": {"message": fault}}, status=400)
        return await self.play(ResponsesExchange(request, body))
