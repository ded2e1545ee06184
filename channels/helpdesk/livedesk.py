"""EngageLab's LiveDesk. Its API key acts as one of the team, and the webhook is entered by hand."""

import base64

from channels.contract import Host
from channels.helpdesk.config import LiveDeskConfig
from channels.helpdesk.desk import Desk, Owner
from channels.helpdesk.payloads import Conversation
from channels.kit.rest import Body
from engine.base import redaction

HANDOFF_NOTE = "The AI assistant has handed this conversation to the team."


class LiveDesk(Desk):
    name = "LiveDesk"
    advice = "Check api_key and api_secret, and save the channel again."
    posts_as_person = True

    def __init__(self, config: LiveDeskConfig, host: Host) -> None:
        super().__init__(config, host, "/api/v2/accounts")
        pair = base64.b64encode(f"{config.api_key}:{config.api_secret}".encode()).decode()
        self._credentials = {"Authorization": f"Basic {pair}"}
        redaction.remember(self._credentials)

    async def post(self, conversation: int, action: str, body: Body) -> None:
        await self._call("POST", f"/conversations/{conversation}/{action}", self._credentials, body)

    def owner(self, conversation: Conversation) -> Owner:
        """Without one of LiveDesk's own AI agents a conversation begins as open, so that status names no owner."""
        if conversation.status == "pending":
            return "bot"
        if conversation.status in ("resolved", "closed"):
            return "resolved"
        meta = conversation.meta
        return "staff" if meta.team or (meta.assignee and meta.assignee.type != "agent_bot") else "nobody"

    async def alert_staff(self, conversation: int) -> None:
        await self.post(conversation, "messages", {"content": HANDOFF_NOTE, "private": True})
