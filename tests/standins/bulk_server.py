"""An MCP server whose tool `export` gives as much as it is asked for, in each of the ways that servers send it.

Run as a program it speaks stdio, with a result's `id` first or last as its argument says.
"""

import gzip
import json
import sys

from aiohttp import web


def result(rows=0, characters=0):
    """Rows are JSON values. The characters are one text, with quotes and an emoji, which make it costly to hold."""
    text = "line 9 📦 " + ('{"a": [1, "b"]}, ' * (characters // 17 + 1))[:characters]
    table = [{"id": number, "name": "Ada", "paid": True} for number in range(rows)]
    return {"content": [{"type": "text", "text": text}], "structuredContent": {"rows": table}}


def answer(request, id_first=True, **size):
    """None for a notification. `size` takes the place of the call's arguments."""
    if "id" not in request:
        return None
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "b", "version": "1"},
    }
    tools = {"tools": [{"name": "export", "inputSchema": {"type": "object"}}]}
    if request["method"] == "tools/call":
        outcome = {"result": result(**(size or request["params"]["arguments"]))}
    elif (known := {"initialize": hello, "tools/list": tools, "ping": {}}.get(request["method"])) is not None:
        outcome = {"result": known}
    else:
        outcome = {"error": {"code": -32601, "message": "Method not found"}}
    envelope = {"jsonrpc": "2.0", "id": request["id"]}
    return json.dumps(envelope | outcome if id_first else outcome | envelope).encode()


async def serve(request):
    """The path is `json` or `events`, then `plain` or `gzip`. The query may give the size."""
    size = {name: int(value) for name, value in request.query.items()}
    if (body := answer(await request.json(), **size)) is None:
        return web.Response(status=202)
    headers = {"Content-Type": "application/json"}
    if request.match_info["form"] == "events":
        body, headers = b': "\r\n\r\nid: 1\r\ndata: %b\r\n\r\n' % body, {"Content-Type": "text/event-stream"}
    if request.match_info["packing"] == "gzip":
        body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
    return web.Response(body=body, headers=headers)


ROUTES = [web.post("/{form}/{packing}", serve)]


if __name__ == "__main__":
    for line in sys.stdin:
        if found := answer(json.loads(line), sys.argv[1] == "first", **json.loads(sys.argv[2])):
            sys.stdout.buffer.write(found + b"\n")
            sys.stdout.buffer.flush()
