"""The person's decision on a tool call that their chat waits for."""

from typing import Literal

from pydantic import Field
from sqlalchemy import Connection

from engine.base.config import Config
from engine.chats import stored_chats
from engine.errors import Conflict
from engine.messages import Pause
from engine.sessions import Change
from engine.turns import pauses
from router.accounts.members import Access
from router.api.admin.my_tools import require_rights_for, servers
from router.api.services import Call
from router.hosted_chat import calls
from router.hosted_chat.calls import Approval, Use
from router.http.endpoints import Endpoints

endpoints = Endpoints()

DECLINED = "Not run. The person declined this call. Do not try it again, or another way, unless they ask."


class ApprovalDecision(Config):
    call_id: str = Field(max_length=1000)
    """From the chat's `pause`."""
    decision: Approval | Literal["decline"]
    """With `always`, your chats no longer ask about this tool."""


@endpoints.post("/api/chats/{id}/approvals", Access.CHAT, audited=False)
async def answer_approval(call: Call, id: str, body: ApprovalDecision) -> None:
    """Decide on the tool call that the chat waits for. The turn then goes on."""
    store, member = call.engine.store, call.member
    await store.read(stored_chats.get, member.id, id)
    pause = await store.read(pauses.find, id)
    if not (pause and pause.question and pause.call_id == body.call_id):
        raise _not_paused()
    question = pause.question
    server, tool = question["server"], question["tool"]

    def decline(conn: Connection) -> Change:
        calls.record(conn, member, id, "decline_tool", server, tool)
        return _resume(conn, member.id, id, pause, DECLINED)

    if body.decision == "decline":
        await call.engine.transact(decline)
        return
    require_rights_for(call, server, tool)
    use = await Use.permitted(servers(call), member, id, "model", server, tool, {})
    if (use.server.endpoint, use.attached.id) != (question["endpoint"], question["attached"]):
        raise Conflict("call_changed", "The server or the attached session has changed since. Decline, and ask again.")
    if body.decision == "always":
        await use.allow_always()
    await call.engine.transact(_resume, member.id, id, pause)


def _resume(conn: Connection, owner: str, chat_id: str, pause: Pause, instead: str | None = None) -> Change:
    locked, _ = stored_chats.lock(conn, owner, chat_id)
    if pauses.find(conn, chat_id) != pause:  # Some models give every call the same id.
        raise _not_paused()
    pauses.resume(locked, pause.call_id, instead)
    return locked.save()


def _not_paused() -> Conflict:
    return Conflict("not_paused", "The chat is not waiting for this.")
