"""The person's decision on a tool call that their chat waits for."""

from typing import Literal

from pydantic import Field

from engine.base.config import Config
from engine.chats import chat_turns
from engine.errors import Conflict
from router.accounts.members import Access
from router.api.services import Call
from router.hosted_chat import calls
from router.hosted_chat.calls import Approval, Use
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class ApprovalDecision(Config):
    call_id: str = Field(max_length=1000)
    """From the chat's `pause`."""
    question_id: str | None = Field(None, max_length=100)
    """The `id` of its `question`. Some models give every call the same id, so send this too."""
    decision: Approval | Literal["decline"]
    """With `always`, your chats no longer ask about this tool, unless the question is `always_asked`."""


@endpoints.post("/api/chats/{id}/approvals", Access.CHAT, audited=False)
async def answer_approval(call: Call, id: str, body: ApprovalDecision) -> None:
    """Decide on the tool call that the chat waits for. The turn then goes on."""
    member, servers = call.member, call.app.chat_servers
    pause = await call.engine.chats.pause_for(member.id, id, body.call_id)
    question = pause.question
    assert question
    if body.question_id not in (None, question.get("id")):
        raise chat_turns.not_waiting()
    if body.decision == "decline":
        await call.engine.transact(calls.decline, member, id, pause)
        return
    servers.require_rights(member, question["server"], question["tool"])
    use = await Use.permitted(servers, member, id, "model", question["server"], question["tool"], {})
    if (use.server.endpoint, use.attached.id) != (question["endpoint"], question["attached"]):
        raise Conflict("call_changed", "The server or the attached session has changed since. Decline, and ask again.")
    if body.decision == "always":
        await use.allow_always()
    await call.engine.transact(chat_turns.answer_question, member.id, id, pause)
