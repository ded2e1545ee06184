"""Joins the tools of hosted chat to the engine."""

from typing import TYPE_CHECKING

from router.chat_tools.ability import ChatTools
from router.chat_tools.servers import Servers
from router.services import Service

if TYPE_CHECKING:
    from router.application import Application


class ChatToolService(Service):
    def __init__(self, app: "Application") -> None:
        super().__init__(app)
        self.servers = Servers(app)
        app.engine.abilities.append(ChatTools(self.servers))  # Before the engine starts, and so before any turn.


SERVICE = ChatToolService
