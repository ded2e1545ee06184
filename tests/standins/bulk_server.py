"""An MCP server whose tool `export` gives as much as it is asked for, in each of the ways that servers send it.

Run as a program it serves the port that is its argument, or else stdio, with a result's `id` `first` or `last`.
"""

import gzip
import json
import sys

from aiohttp import web

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "bulk", "version": "1"}}
RESULTS = {
    "initialize": HELLO,
    "ping": {},
    "tools/list": {"tools": [{"name": "export", "inputSchema": {"type": "object"}}]},
}
FIELD = {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None, "title": "Field", "description": "A field."}


def catalogue():
    """The list of tools with a thousand more, each with twelve optional arguments."""
    schema = {"type": "object", "properties": {f"field{number}": FIELD for number in range(12)}}
    more = [{"name": f"tool{number}", "description": "Does it.", "inputSchema": schema} for number in range(1000)]
    return {"tools": RESULTS["tools/list"]["tools"] + more}


def result(rows=0, characters=0, emoji=False, image=0):
    """Rows are JSON values. The characters are one text, with many quotes. The image has so many bytes."""
    yield '{"content": [{"type": "text", "text": "line 9' + " 📦" * emoji
    for _ in range(characters // 1700):
        yield r"{\"a\": [1, \"b\"]}, " * 100
    if image:
        yield f'"}}, {{"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgoA{"+/9a" * (image // 3)}'
    yield '"}], "structuredContent": {"rows": [null'
    for number in range(rows):
        yield f', {{"id": {number}, "name": "Ada", "paid": true}}'
    yield "]}}"


def answer(request, id_first=True):
    """In pieces, since a command's memory counts in a benchmark. A notification gets none."""
    if "id" not in request:
        return
    envelope = f'"jsonrpc": "2.0", "id": {json.dumps(request["id"])}'
    yield f"{{{envelope}, " if id_first else "{"
    if request["method"] == "tools/call":
        yield '"result": '
        yield from result(**request["params"]["arguments"])
    elif request["method"] in RESULTS:
        yield f'"result": {json.dumps(RESULTS[request["method"]])}'
    else:
        yield '"error": {"code": -32601, "message": "Method not found"}'
    yield "}\n" if id_first else f", {envelope}}}\n"


async def serve(request):
    """The path is `json` or `events`, then `plain` or `gzip`."""
    if not (body := "".join(answer(await request.json())).strip().encode()):
        return web.Response(status=202)
    headers = {"Content-Type": "application/json"}
    if request.match_info["form"] == "events":
        body, headers = b': "\r\n\r\nid: 1\r\ndata: %b\r\n\r\n' % body, {"Content-Type": "text/event-stream"}
    if request.match_info["packing"] == "gzip":
        body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
    return web.Response(body=body, headers=headers)


async def health(_):
    return web.Response()


ROUTES = [web.post("/{form}/{packing}", serve), web.get("/healthz", health)]


if __name__ == "__main__":
    if "catalogue" in sys.argv:
        RESULTS["tools/list"] = catalogue()
    if sys.argv[1].isdecimal():
        app = web.Application()
        app.add_routes(ROUTES)
        web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None)
    else:
        for line in sys.stdin:
            sys.stdout.buffer.writelines(piece.encode() for piece in answer(json.loads(line), sys.argv[1] == "first"))
            sys.stdout.buffer.flush()
