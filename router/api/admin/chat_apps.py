"""The MCP Apps and the Live Workspace of a chat."""

import base64
from contextlib import suppress
from typing import Any, TypedDict

from msgspec import Struct
from pydantic import Field
from starlette.responses import Response

from engine.base.config import Config, Name
from engine.errors import Conflict, NotFound, TooLarge, Upstream
from engine.tools.toolbox import LARGEST_RESULT
from router.accounts.members import Access
from router.api.services import Call
from router.hosted_chat import calls, sandbox, views
from router.hosted_chat.attached_session import session_parameter
from router.hosted_chat.calls import Approval, Question, Use
from router.hosted_chat.listed_tool import Listed, ui_of
from router.hosted_chat.sandbox import Sources
from router.hosted_chat.servers import Server
from router.hosted_chat.views import WORKSPACE, View
from router.http.endpoints import Endpoints
from router.http.responses import encode

endpoints = Endpoints()


class AppCall(Config):
    tool: str = Field(max_length=200)
    arguments: dict[str, Any] = Field(default_factory=dict)
    approval: Approval | None = None
    """The person's answer to the `question` of an earlier try."""


class AppAnswer(Struct, omit_defaults=True):
    result: dict[str, Any] | None = None
    """As the server sent it, with `_meta`."""
    question: Question | None = None
    """Instead of a result: the tool has not run, and needs the person's approval."""


class ResourceQuery(Config):
    uri: str = Field(max_length=2000)


class ModelContext(Config):
    text: str = Field(max_length=20_000)


class WorkspaceChoice(Config):
    server: Name | None = None
    """Left out, the one that the attached session belongs to, or else the first."""


class Drawing(Struct):
    tool: Listed
    arguments: dict[str, Any]
    result: dict[str, Any]
    """As the server sent it, with `_meta`."""
    html: str
    ui: dict[str, Any]
    """What the app declares, such as `csp` and `permissions`."""
    sandbox: str
    """The address of the frame that `html` must be given to."""


class Workspace(Struct):
    view: View
    servers: list[str]
    """All that have a workspace."""


class ViewList(TypedDict):
    views: list[View]


@endpoints.get("/api/chats/{id}/views", Access.CHAT)
async def list_views(call: Call, id: str) -> ViewList:
    """The model's latest 200 tool calls that have an app, newest first."""
    return {"views": await call.engine.chats.read(views.latest, call.member.id, id)}


@endpoints.get("/api/chats/{id}/views/{view_id}", Access.CHAT)
async def get_view(call: Call, id: str, view_id: str) -> Drawing:
    """The app, fresh from its server, and the call that it shows."""
    view, arguments, result = await call.engine.chats.read(views.with_call, call.member.id, id, view_id)
    server = await _server_of(call, view)
    if not ((tool := await server.tool(view.tool)) and tool.app):
        raise NotFound("not_found", f"The server {server.name!r} no longer has this app.")
    html, ui = _page(server, await _read(server, tool.app))
    return Drawing(tool, arguments, result, html, ui, sandbox.address(ui.get("csp")))


@endpoints.post("/api/chats/{id}/views/{view_id}/tool-calls", Access.CHAT, audited=False)
async def call_for_app(call: Call, id: str, view_id: str, body: AppCall) -> AppAnswer:
    """Call a tool of the view's own server, for its app."""
    view, _ = await _open(call, id, view_id)
    use = await Use.permitted(call.app.chat_servers, call.member, id, "app", view.server, body.tool, body.arguments)
    if body.approval == "always":
        await use.allow_always()
    if use.needs_approval and not body.approval:
        return AppAnswer(question=await use.question())
    return AppAnswer(calls.for_app(await use.run(approved=body.approval is not None)))


@endpoints.get("/api/chats/{id}/views/{view_id}/resource", Access.CHAT)
async def read_for_app(call: Call, id: str, view_id: str, query: ResourceQuery) -> dict[str, Any]:
    """Read a resource of the view's own server, for its app."""
    return await _read((await _open(call, id, view_id))[1], query.uri)


@endpoints.put("/api/chats/{id}/views/{view_id}/context", Access.CHAT, audited=False)
async def put_model_context(call: Call, id: str, view_id: str, body: ModelContext) -> None:
    """Replace what the app tells the model. It starts no turn."""
    await call.engine.store.write(views.set_context, call.member.id, id, view_id, body.text)


@endpoints.post("/api/chats/{id}/workspace", Access.CHAT, audited=False)
async def open_workspace(call: Call, id: str, body: WorkspaceChoice) -> Workspace:
    """Call a server's `workspace_open` on the attached session, and give the view of its app."""
    attached = await calls.attached_to(call.app.chat_servers, call.member, id)
    reached = await call.app.chat_servers.reachable(call.member)
    found = [(s, tool) for s, tools in reached for tool in tools or () if tool.name == WORKSPACE and tool.app]
    if not (fitting := [(server, tool) for server, tool in found if body.server in (None, server.name)]):
        raise NotFound("no_workspace", "No such server is switched on, can be reached, and has a workspace.")
    server, tool = max(fitting, key=lambda pair: attached.belongs_to(pair[0]))
    given = {name: None for name in tool.parameters.get("required", ()) if name == session_parameter(tool)}
    use = await Use.permitted(call.app.chat_servers, call.member, id, "person", server.name, WORKSPACE, given)
    if (result := await use.run(approved=True)).error:
        raise Upstream("workspace_failed", f"{server.name!r} did not open its workspace: {result.text[:500]}")
    view = await call.engine.store.write(views.save, use, result, f"workspace.{server.name}")
    return Workspace(view, [server.name for server, _ in found])


@endpoints.delete("/api/chats/{id}/workspace", Access.CHAT, audited=False)
async def close_workspace(call: Call, id: str) -> None:
    """Stop telling the model what the workspace shows."""
    await call.engine.store.write(views.close_workspace, call.member.id, id)


@endpoints.get(sandbox.PATH, Access.PUBLIC)
async def app_sandbox(call: Call, query: Sources) -> Response:
    """The frame in which the console runs an MCP App."""
    return sandbox.page(query)


async def _open(call: Call, chat_id: str, view_id: str) -> tuple[View, Server]:
    view = await call.engine.chats.read(views.get, call.member.id, chat_id, view_id)
    return view, await _server_of(call, view)


async def _server_of(call: Call, view: View) -> Server:
    server = await calls.switched_on(call.app.chat_servers, call.member, view.server)
    if server.endpoint != view.endpoint:
        raise Conflict("server_changed", f"The name {server.name!r} now stands for another server.")
    return server


async def _read(server: Server, uri: str) -> dict[str, Any]:
    if len(encode(resource := await server.read(uri))) > LARGEST_RESULT:
        raise TooLarge("resource_too_large", f"The resource has over {LARGEST_RESULT:,} bytes.")
    return resource


def _page(server: Server, resource: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """An app's HTML, and what it declares."""
    page = next((part for part in resource["contents"] if part.get("mimeType", "").startswith("text/html")), None)
    with suppress(ValueError):
        if page and (html := page["text"] if "text" in page else base64.b64decode(page["blob"]).decode()):
            return html, ui_of(page)
    raise Upstream("bad_app", f"What the server {server.name!r} gave as its app is not HTML in UTF-8.")
