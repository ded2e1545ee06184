"""The one path of a chat's tool calls, a model's or an app's: permission, approval, audit, and then the call."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, cast

import msgspec
from sqlalchemy import Connection

from engine.agents import Limits, Review
from engine.base.ids import new_id
from engine.base.redaction import redact
from engine.chats import chat_turns, stored_chats
from engine.errors import Conflict, Forbidden
from engine.messages import Call, Pause
from engine.sessions import Change
from engine.tools import Result, Tool, Toolbox
from engine.tools.toolbox import LARGEST_RESULT
from router.accounts import audit
from router.accounts.members import Access, Member
from router.hosted_chat import settings
from router.hosted_chat.attached_session import Attached
from router.hosted_chat.listed_tool import Listed
from router.hosted_chat.servers import Server, Servers
from router.http.in_process import Json

SECONDS = Limits.model_fields["tool_seconds"].default

DECLINED = "Not run. The person declined this call. Do not try it again, or another way, unless they ask."


Caller = Literal["model", "app", "person"]
"""Who makes a call. The person does so by a button of the console, and may call only what a model may."""
Approval = Literal["once", "always"]


class Preview(TypedDict, total=False):
    """What one of our own tools would do, beyond what its arguments say."""

    review: Review
    """What it would publish."""
    session_id: str
    """The session that it would act in. Who that is, is looked up and not copied, so that an erasure finds it all."""
    binds: Json
    """Arguments that the approved call gets, so that it is refused if it would no longer do what was shown."""


class Question(Preview):
    """A call that waits for the person's approval."""

    id: str
    server: str
    endpoint: str
    tool: str
    attached: str | None
    description: str
    arguments: Json
    always_asked: bool
    """The decision `always` counts as `once`."""


@dataclass(frozen=True)
class Use:
    """A call that is permitted, as things stand now."""

    servers: Servers
    chat_id: str
    caller: Caller
    server: Server
    tool: Listed
    arguments: Json
    attached: Attached

    @classmethod
    async def permitted(
        cls, servers: Servers, member: Member, chat_id: str, caller: Caller, server_name: str, name: str, given: Json
    ) -> "Use":
        member.require(Access.CHAT)
        attached = await attached_to(servers, member, chat_id)
        server = await switched_on(servers, member, server_name)
        tool = await server.tool(name)
        if not tool or ("app" if caller == "app" else "model") not in tool.visibility:
            raise Forbidden("tool_not_allowed", f"{server.name!r} has no tool {name!r} that the {caller} may call.")
        # An app has been given its session, and says for itself when it means another or none.
        arguments = given if caller == "app" else attached.fill(server, tool, given)
        return cls(servers, chat_id, caller, server, tool, arguments, attached)

    @property
    def is_our_workspace(self) -> bool:
        """That app is the desk, so its calls are the person's own clicks."""
        return self.server.kind == "built_in" and self.tool.visibility == ["app"]

    @property
    def needs_approval(self) -> bool:
        return self.caller != "person" and not self.is_our_workspace and asks(self.server, self.tool)

    async def question(self) -> Question:
        """Raises if the preview shows that the call would be refused."""
        server, tool = self.server, self.tool
        preview = cast(Preview, await server.preview(tool.name, self.arguments))
        return Question(
            id=new_id("ask"),
            server=server.name,
            endpoint=server.endpoint,
            tool=tool.name,
            attached=self.attached.id,
            description=tool.description[:500],
            arguments=self.arguments,
            always_asked=tool.always_asked,
            **preview,
        )

    async def run(self, *, approved: bool) -> Result:
        if self.needs_approval and not approved:
            await self.question()  # If that is why nobody was asked, it names the cause.
            raise Conflict("approval_needed", "The person must approve this call first.")
        if not (self.is_our_workspace and self.tool.only_reads):  # The desk reads all the time, unaudited.
            approval = {"approved": True} if self.needs_approval else {}
            await self.servers.store.write(self._record, "call_tool", by=self.caller, **approval)
        tool = Tool(self.tool.name, "", self.tool.parameters, self._send)
        toolbox = Toolbox([tool])
        call = Call("", next(iter(toolbox.tools)), msgspec.json.encode(self.arguments).decode())
        return await toolbox.call(call, SECONDS)

    async def allow_always(self) -> None:
        if self.tool.always_asked:
            return
        servers, member, server = self.servers, self.server.api.member, self.server

        def allow(conn: Connection) -> None:
            settings.allow(conn, servers.vault, member.id, server.name, server.endpoint, self.tool.name)
            self._record(conn, "allow_tool")

        await servers.store.configure(allow)

    def _record(self, conn: Connection, /, action: str, **details: Any) -> None:
        record(conn, self.server.api.member, self.chat_id, action, self.server.name, self.tool.name, **details)

    async def _send(self, arguments: Json) -> Result:
        result = await self.server.call(self.tool.name, arguments)
        if not result.data or (self.caller == "model" and not self.tool.app):
            return replace(result, data=None)
        if len(whole := msgspec.json.encode(result.data)) > LARGEST_RESULT:
            return Result(f"The tool ran, but its result has over {LARGEST_RESULT:,} bytes.", error=True)
        return replace(result, data=msgspec.json.decode(redact(whole.decode(), shortest=12)))


def record(conn: Connection, member: Member, chat_id: str, action: str, server: str, tool: str, **details: Any) -> None:
    """Owners read the log, and a chat is private: so it names the tool, and never the arguments."""
    audit.add(conn, member, action, f"/api/chats/{chat_id}", {"server": server, "tool": tool, **details})


def decline(conn: Connection, member: Member, chat_id: str, pause: Pause) -> Change:
    """Record that the person declined the call that the chat waits for, and let the turn go on without it."""
    assert pause.question
    record(conn, member, chat_id, "decline_tool", pause.question["server"], pause.question["tool"])
    return chat_turns.answer_question(conn, member.id, chat_id, pause, DECLINED)


def asks(server: Server, tool: Listed) -> bool:
    choices = server.choices
    only_reads = tool.only_reads and (server.kind == "built_in" or choices.trust_marks)
    return tool.always_asked or (tool.name not in choices.allowed and (choices.ask_always or not only_reads))


def for_app(result: Result) -> Json:
    """The result as MCP sends it, `_meta` included."""
    whole: Json = result.data or {"content": [{"type": "text", "text": result.text}], "isError": True}
    return whole


async def switched_on(servers: Servers, member: Member, name: str) -> Server:
    server = await servers.get(member, name)
    if not server.choices.enabled:
        raise Forbidden("tool_not_allowed", f"The server {name!r} is switched off under My tools.")
    return server


async def attached_to(servers: Servers, member: Member, chat_id: str) -> Attached:
    """Refuses a chat that is not the member's."""
    chat = await servers.store.read(stored_chats.get, member.id, chat_id)
    return Attached.find(chat.attached_session_id, await servers.all(member))
